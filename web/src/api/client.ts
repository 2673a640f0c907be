// Requests to the server, or to the data of an exported file.
import { answerFromExport, csvFromExport, isExported } from "./exported";
import { Failure } from "./failure";
import type { Query } from "./types";

const token = new URLSearchParams(location.search).get("token") ?? "";

export function resultRoute(result: string, rest = ""): string {
  return `/results/${encodeURIComponent(result)}${rest && "/"}${rest}`;
}

/** Leaves out what is empty or false, which is the default of every parameter. */
export function queryString(query: Query): string {
  const text = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value === null || value === undefined || value === false || value === "") continue;
    for (const each of typeof value === "object" ? value : [value]) text.append(name, String(each));
  }
  return text.toString();
}

/** For a link, which cannot carry a header. */
export function downloadAddress(route: string): string {
  return `/api/v1${route}?${queryString({ token })}`;
}

async function send(address: string, body?: object): Promise<Response> {
  const headers = { Authorization: `Bearer ${token}` };
  const request = body
    ? {
        method: "POST",
        headers: { ...headers, "Content-Type": "application/json" },
        body: JSON.stringify(body),
      }
    : { headers };
  const response = await fetch(`/api/v1${address}`, request).catch(() => {
    throw new Failure(
      "tine does not answer",
      "if it has ended, run `tine gui` again and open the address that it prints",
    );
  });
  if (response.ok) return response;
  const { error } = (await response.json()) as { error: { cause: string; remedy: string | null } };
  throw new Failure(error.cause, error.remedy);
}

export async function get<Answer>(route: string, query: Query = {}): Promise<Answer> {
  if (isExported) return answerFromExport(route, query) as Answer;
  return (await (await send(`${route}?${queryString(query)}`)).json()) as Answer;
}

export async function getCsv(route: string, query: Query): Promise<string> {
  if (isExported) return csvFromExport(route, query);
  return (await send(`${route}?${queryString({ ...query, format: "csv" })}`)).text();
}

export async function post<Answer>(route: string, body: object): Promise<Answer> {
  return (await (await send(route, body)).json()) as Answer;
}
