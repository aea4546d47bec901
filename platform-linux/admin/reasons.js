// Why connections end, in words for whoever runs the relay.

/** @type {[codes: string, words: string][]} */
const REASONS = [
  ["quit", "The player left on purpose."],
  [
    "disconnected",
    "The connection ended with no goodbye, as when Wi-Fi drops or a game is killed.",
  ],
  ["timeout", "Pings went unanswered for `--max-silence`, so the link was dead."],
  ["replaced", "The player resumed on a new connection while the old one looked open."],
  [
    "stalled",
    "The player read nothing for `--max-stall`, or fell `--max-backlog` behind. It may resume.",
  ],
  ["too_slow", "The player fell too far behind to resume. Send less, or raise `--max-backlog`."],
  ["too_fast", "The player sent more than `--max-message-rate` or `--max-byte-rate`."],
  ["too_large", "A message was over the size limit. The game must split it."],
  ["server_full", "The relay was full. Raise `--max-players`."],
  ["overloaded", "Message memory ran out. Raise `--pool-size`."],
  [
    "too_many_connections",
    "One address had too many. Raise `--max-per-address`, or name your proxy with `--proxy`.",
  ],
  [
    "resume_failed",
    "The player came back after `--seat-hold`, after missing too much, or after a restart without `--keep-rooms`.",
  ],
  ["expired", "The player's game was silent for longer than the hold that it asked for."],
  [
    "handshake_timeout",
    "Something connected and did not say hello in time. Browsers' spare connections and port scanners do that.",
  ],
  ["stopping", "The relay was stopping."],
  ["origin", "A page on a site that `--allow-origin` does not name tried to connect."],
  [
    "tls",
    "A TLS handshake failed, or `wss://` was tried on a relay with no certificate. `--tls` gets one.",
  ],
  ["bad_http", "A web request was malformed or too long, as a scanner's often is."],
  [
    "bad_frame bad_websocket out_of_order forged_id bad_json unsupported_protocol unknown_request",
    "A client broke the protocol. It may be on the wrong port, or not be a game at all.",
  ],
  ["bad_field too_long", "The game connected with an option that is missing, wrong or too long."],
  ["ticket_required", "The player had no ticket. `--tickets-optional` lets such players in."],
  [
    "bad_ticket ticket_algorithm",
    "The ticket was not a JWT with HS256 and the claims that the relay needs.",
  ],
  ["ticket_signature", "The ticket was not signed with a key in `--ticket-key-file`."],
  [
    "ticket_expired ticket_early",
    "The ticket was out of date, or not valid yet. If many are, check the clocks of the relay and the signer.",
  ],
  ["ticket_wrong_game", "The ticket was for another game."],
  ["ticket_wrong_relay", "The ticket was for a relay with another `--relay-name`."],
  ["logged_in_elsewhere", "The same account connected from somewhere else."],
  ["removed", "An operator removed the player."],
  ["banned", "An operator has banned the player."],
];

/** @param {string} code */
export const explain = (code) =>
  REASONS.find(([codes]) => codes.split(" ").includes(code))?.[1] ?? "The relay's log says more.";
