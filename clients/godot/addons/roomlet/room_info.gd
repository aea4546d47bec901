class_name RoomletRoomInfo
extends RefCounted
## What a list shows of a room. Change these fields with [method RoomletRoom.update].

## Six letters, by which others join.
var code: String
## Empty, unless the room came from [method RoomletClient.join_or_create] or an operator.
var name: String
## Held seats count.
var player_count: int
## The number of seats.
var max_players: int
## How many only watch. They take no seats.
var spectator_count: int
## How many may watch.
var max_spectators: int
## Empty, unless it is a match that a server runs.
var mode: String
## [code]"waiting"[/code] or [code]"started"[/code].
var status: String
## When the match started, by [method RoomletClient.now]. 0 while waiting.
var started_at: float
## Whether it is left out of lists and quick matches.
var private: bool
## Whether it refuses all newcomers.
var locked: bool
## Whether joining takes a password.
var has_password: bool
## Whether a started match can be joined.
var join_after_start: bool
## Whether another player takes over from a host who is gone. If not, the room ends with its host.
var host_migration: bool
## How long the host may be silent before another takes over.
var host_grace_ms: int
## The side of a square of its grid, or 0 if it has none and everyone sees everything.
var cell_size: int
## How many times a second it emits [signal RoomletRoom.tick], or 0 if it has no ticks.
var tick_rate: int
## Whether it lives on, with its State, while it is empty.
var standing: bool
## Whether its host is a server, with the id 1, and never a player.
var dedicated: bool
## Whether players' events and State go to the dedicated host alone.
var host_only: bool
## Whether it has private State, and only its host changes players.
var guarded: bool
## Whether the dedicated host is missing.
var host_away: bool
## Whatever else the game says about it.
var properties: Dictionary
