import type { ReactElement, ReactNode } from "react";

export function Card(props: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactElement {
  return (
    <section className="card" aria-label={props.title}>
      <div className="card-title">
        <h2>{props.title}</h2>
        {props.aside}
      </div>
      {props.children}
    </section>
  );
}
