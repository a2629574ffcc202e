import { useCart } from "@/hooks";

export const Badge: FC<Props> = ({ label }) => {
  const [count, setCount] = useCart();
  const reset = () => setCount(0);
  return <Chip text={label} onClick={reset} {...shared} />;
};
