class_name RoomletStandings
extends RefCounted
## The answer to [method RoomletHub.board].

## The leaderboard's name.
var name: String
## Which of a player's scores counts: [code]"best"[/code], [code]"latest"[/code] or
## [code]"sum"[/code].
var keep: String
## [code]"higher"[/code] or [code]"lower"[/code].
var better: String
## [code]"all_time"[/code], [code]"daily"[/code] or [code]"weekly"[/code].
var period: String
## Whether players may call [method RoomletHub.submit_score].
var players_write: bool
## When its day or week begins, in seconds since 1970. 0 for all time.
var starts_at: int
## When its day or week ends. 0 for all time.
var ends_at: int
## How many accounts have a score.
var count: int
## The best scores.
var top: Array[RoomletScore] = []
## The score of the account that was asked about, or [code]null[/code].
var me: RoomletScore
## [member me], and the scores on each side of it.
var around: Array[RoomletScore] = []
## Why it could not be read, or [code]null[/code].
var error: RoomletError
