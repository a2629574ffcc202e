"""Downloads a small Llama-family chat model and writes it as GGUF, for tests against a real llama-server.

Usage: small_model.py REPOSITORY REVISION OUTPUT

llama.cpp's own converter needs PyTorch, which is many times the size of the model.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import gguf
from gguf.utility import SafetensorsLocal
from huggingface_hub import snapshot_download

FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    setters = {
        "hidden_size": writer.add_embedding_length,
        "intermediate_size": writer.add_feed_forward_length,
        "max_position_embeddings": writer.add_context_length,
        "num_attention_heads": writer.add_head_count,
        "num_hidden_layers": writer.add_block_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
        "rope_theta": writer.add_rope_freq_base,
    }
    for key, setter in setters.items():
        setter(config[key])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    by_id = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    control = {token["id"] for token in tokenizer["added_tokens"]}
    ids = range(len(by_id))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in ids])
    writer.add_token_types([gguf.TokenType.CONTROL if number in control else gguf.TokenType.NORMAL for number in ids])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def add_weights(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    with SafetensorsLocal(folder / "model.safetensors") as tensors:
        for name, tensor in tensors.items():
            weights = gguf.dequantize(tensor.mmap_bytes(), gguf.GGMLQuantizationType.BF16).reshape(tensor.shape)
            if name.endswith(("q_proj.weight", "k_proj.weight")):
                # Transformers rotates a head's first half with its second; llama.cpp rotates neighbouring rows.
                halves = weights.reshape(-1, 2, head_size // 2, config["hidden_size"])
                weights = halves.transpose(0, 2, 1, 3).reshape(tensor.shape)
            # llama.cpp wants the norms, which are the only vectors, in full precision.
            precision = "float32" if weights.ndim == 1 else "float16"
            writer.add_tensor(names[name.removesuffix(".weight")] + ".weight", weights.astype(precision))


def main(repository: str, revision: str, output: str) -> None:
    with tempfile.TemporaryDirectory() as cache:
        folder = Path(snapshot_download(repository, revision=revision, allow_patterns=FILES, cache_dir=cache))
        config = json.loads((folder / "config.json").read_bytes())
        writer = gguf.GGUFWriter(output, "llama")
        add_shape(writer, config)
        add_tokenizer(writer, folder)
        add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
