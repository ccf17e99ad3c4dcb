type Props = { items: string[] };

// About the list.
export const List = memo(({ items }: Props) => {
  const [open, setOpen] = useState(false);
  const toggle = () => setOpen(!open);
  return <ul onClick={toggle}>{items.map((i) => <li key={i}>é</li>)}</ul>;
});

export default function Page<T,>(props: T) {
  return <List items={[]} />;
}
