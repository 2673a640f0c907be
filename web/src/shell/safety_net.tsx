import { Component, type ReactNode } from "react";

import { Failure } from "../api/failure";
import { Failed } from "../widgets/states";

interface Props {
  /** When it changes, the children get another try. */
  address: string;
  children: ReactNode;
}

/** Without it, a fault in one view would leave the whole page blank. */
export class SafetyNet extends Component<Props, { fault?: Error }> {
  override state: { fault?: Error } = {};

  static getDerivedStateFromError = (fault: Error): { fault: Error } => ({ fault });

  override componentDidUpdate({ address }: Props): void {
    if (this.state.fault && address !== this.props.address) this.setState({ fault: undefined });
  }

  override render(): ReactNode {
    const { fault } = this.state;
    if (!fault) return this.props.children;
    const remedy = "this is a bug in tine; `tine report` gives the same numbers";
    const failure = new Failure(`this view failed: ${fault.message}`, remedy);
    return <Failed failure={failure} onRetry={() => location.reload()} />;
  }
}
