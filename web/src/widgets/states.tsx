// What stands in for a view that has nothing to show, and what qualifies one that has.
import type { ReactElement, ReactNode } from "react";

import type { Failure } from "../api/failure";
import { refresh } from "../api/use_answer";
import { asSentence, classes } from "../format";
import { clearFilters, go, isFiltered, usePlace } from "../state/place";
import { Button } from "./controls";
import { Icon } from "./icon";

/** One of tine's sentences, in which backquotes enclose what is typed. */
export function Prose({ text }: { text: string }): ReactElement {
  const sentence = asSentence(text);
  const parts = sentence.split(/`([^`]+)`/);
  return <>{parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactElement {
  return (
    <div className="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

function ClearFilters(): ReactElement {
  return (
    <Button look="plain" onClick={clearFilters}>
      Clear the filters
    </Button>
  );
}

export function Failed(props: {
  failure: Failure;
  onRetry?: () => void;
  children?: ReactNode;
}): ReactElement {
  const { failure, children } = props;
  const place = usePlace();
  return (
    <div className="empty failed" role="alert">
      <Icon name="warning" />
      <h2>
        <Prose text={failure.message} />
      </h2>
      {failure.remedy && (
        <p>
          <Prose text={failure.remedy} />
        </p>
      )}
      <div className="buttons">
        {children}
        {isFiltered(place) && <ClearFilters />}
        <Button look="plain" icon="refresh" onClick={props.onRetry ?? refresh}>
          Try again
        </Button>
      </div>
    </div>
  );
}

/** Blames the search, the filters or the result, in that order. */
export function NoSamples({ isSearched = false }: { isSearched?: boolean }): ReactElement {
  const place = usePlace();
  if (isSearched)
    return (
      <Empty title={`No name holds “${place.get("search")}”`}>
        <Button look="plain" onClick={() => go({ search: null })}>
          Clear the search
        </Button>
      </Empty>
    );
  if (isFiltered(place))
    return (
      <Empty title="The filters keep no samples">
        <ClearFilters />
      </Empty>
    );
  return (
    <Empty title="There are no samples">
      <p>The summary says why. Profile a longer run, or choose a shorter sampling interval.</p>
    </Empty>
  );
}

export function Note(props: { isWarning?: boolean; children: ReactNode }): ReactElement {
  return (
    <div className={classes("note", props.isWarning && "warning")}>
      <Icon name={props.isWarning ? "warning" : "info"} />
      {props.children}
    </div>
  );
}

/** Always one line high, so that a notice which comes or goes moves nothing. */
export function StatusLine(props: { notices?: string[]; children?: ReactNode }): ReactElement {
  const notices = props.notices?.join(" · ");
  return (
    <div className="status-line">
      {props.children}
      {notices && (
        <span className="notices" title={notices}>
          <Icon name="info" />
          <span>
            <Prose text={notices} />
          </span>
        </span>
      )}
    </div>
  );
}
