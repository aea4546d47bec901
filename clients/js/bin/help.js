export const HELP = `Usage: roomlet-operator ADDRESS COMMAND

An ADDRESS that starts with http:// or https:// is a hub's. Any other is a relay's.

On a relay, PLAYER and ROOM are numbers from the lists:
  rooms, players [--json]        Lists them, each with its number.
  watch [--json]                 Prints what there is, and then each change, until Ctrl-C.
  kick PLAYER [--reason TEXT]    Ends a player's session.
  ban WHO [--reason TEXT] [--seconds N]
  unban WHO                      WHO is any of --account ACCOUNT, --address IP, --device HASH.
                                 If a hub answers on the relay's port, it keeps an account's
                                 ban. Any other ban ends when the relay stops,
                                 unless it has --keep-rooms.
  close ROOM [--reason TEXT]     Puts a room's players out of it.
  announce TEXT [--game NAME | --room ROOM]
  open @NAME --game NAME         Opens a room, and prints it. Also takes --code CODE,
                                 --max-players N, --cell-size N, --tick-rate N, --standing,
                                 --dedicated, --host-only, --guarded, --private, --locked
                                 and --json.
  export ROOM                    Prints the room's own State as JSON.
  restore ROOM [--file FILE]     Replaces it with an export, by default from standard input.
  --game-version TEXT is the version that open is for, and that a ticket for one game sees.

On a hub, every command takes --json, and none asks before it acts. ACCOUNT is an id, or a name
in any letter case, and can also be given as --account ACCOUNT:
  accounts TEXT                  Finds accounts by a part of the name, or by id.
  account ACCOUNT                Shows one.
  ban ACCOUNT [--reason TEXT] [--seconds N]      Without --seconds, it is for good.
  unban ACCOUNT
  kick ACCOUNT [--reason TEXT]
  rename NEW_NAME --account ACCOUNT
  reset-password ACCOUNT         Reads the new password from standard input.
  recovery-code ACCOUNT          Prints a new one for a guest.
  delete-account ACCOUNT
  saves ACCOUNT [--game NAME]
  scores ACCOUNT [--game NAME] [--ago N]
  rooms [--game NAME]
  players [--game NAME] [--room CODE] [--search TEXT]
  announce TEXT [--game NAME | --room CODE]
  games, relays                  Lists them.
  drain RELAY, end-drain RELAY

These also need --game NAME. A ticket for that game will do, if ACCOUNT is an id:
  save KEY --account ACCOUNT     Prints its value, exactly as it was written.
  put-save KEY --account ACCOUNT [--file FILE] [--if-version N] [--public | --private]
                                 Stores JSON, by default from standard input. The save stays
                                 public or private as it was, unless a flag changes that.
  delete-save KEY --account ACCOUNT [--if-version N]
  documents, document KEY, put-document KEY, delete-document KEY      As for saves.
  boards, queues                 Lists them.
  board BOARD [--top N] [--ago N] [--account ACCOUNT [--around N]]
  strike BOARD --account ACCOUNT [--ago N]
  define-board BOARD             Takes --keep best|latest|sum, --better higher|lower,
                                 --period all_time|daily|weekly and --players-write.
  define-queue QUEUE             Takes --mode NAME, --teams N, --team-size N, --ladder NAME,
                                 --range N, --widen N, --max-range N, --properties JSON
                                 and --host-migration.
  delete-board BOARD, delete-queue QUEUE
  With --if-version N, a save of another version is left alone. --ago N goes back N days or
  weeks. A setting that define-board or define-queue leaves out goes back to its default.

The operator's ticket is read from --ticket-file FILE, or else from the environment variable
ROOMLET_TICKET. Exits with 1 if the relay or hub refuses or cannot be reached, and with 2 for a
bad command.`;
