import type { ReactElement } from "react";

import type { Offer } from "../api/types";
import { Card } from "../widgets/card";
import { Button } from "../widgets/controls";
import { Prose } from "../widgets/states";
import { JobOutput, useJob } from "./job";

const TONES: Record<Offer["status"], string> = {
  ready: "good",
  limited: "fair",
  unavailable: "",
  broken: "bad",
};

export function SelfCheck(): ReactElement {
  const { job, isRunning, start } = useJob();
  const check = job?.self_check;
  const button = (
    <Button look="plain" disabled={isRunning} onClick={() => start({ kind: "self-check" })}>
      {isRunning ? "Checking…" : "Run the self-check"}
    </Button>
  );
  return (
    <Card title="This machine" aside={button}>
      {check ? (
        <dl className="offers">
          {[...check.analyses, ...check.machine].map(({ name, status, detail, remedy }) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>
                <span className={`badge ${TONES[status]}`}>{status}</span>
              </dd>
              <dd>
                {detail}
                {remedy && (
                  <p className="muted">
                    <Prose text={remedy} />
                  </p>
                )}
              </dd>
            </div>
          ))}
        </dl>
      ) : (
        <div className="card-body">
          <p className="muted">
            The self-check profiles a program with a known answer. It says what works here, and how
            to get what does not.
          </p>
          {job?.state === "failed" && <JobOutput job={job} />}
        </div>
      )}
    </Card>
  );
}
