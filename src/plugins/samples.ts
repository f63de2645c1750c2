// A definition's `sample` tells the contract suite of its kind how to play the outside service.

type RuleKeys = Record<string, unknown>;

export interface WebhookSample {
  /** Valid settings, with a made-up value for each secret. */
  settings: RuleKeys;
  /** The header, in lower case, that has the signature or the token. */
  proof: string;
  /** The headers with which the service would send `body` now, if it had this secret. */
  headers(body: string, secret: string): Record<string, string>;
  /** A payload that gives one event and contains `note`. Another note must give another event. */
  payload(note: string): unknown;
  /** The type of that event. */
  type: string;
  /** A payload of a type that the source does not know, with "pondered" in the type. */
  unknown: unknown;
  /** The status for an empty body, if that is not 400. */
  empty?: number;
  /** Set if the proof covers the body. A header whose name has "signature" is taken to do so. */
  signsBody?: boolean;
  /** For how long a signed request is good, if the service signs the time. */
  replayWindowMs?: number;
}

export interface ServiceSample {
  /** Valid settings for a service at `url`, with a made-up value for each secret. */
  settings(url: string): RuleKeys;
  /** The JSON with which the service answers a good request. For a poll, it must give an event. */
  response?: unknown;
}

export type SourceSample = WebhookSample | ServiceSample;
export type ChannelSample = ServiceSample;

export interface AgentSample {
  /**
   * The agent's keys in rules, with a `program` that stands in for the real one. The stand-in must give its prompt to
   * the command `model` on standard input, report that command's output as the model's message, and fail if it fails.
   */
  settings(model: string[]): RuleKeys;
}
