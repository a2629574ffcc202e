fn main() {
    // `include_dir` cannot tell Cargo that a prompt was added or edited.
    println!("cargo::rerun-if-changed=prompts");
}
