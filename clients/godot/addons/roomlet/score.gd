class_name RoomletScore
extends RefCounted
## One row of a [RoomletStandings].

## From 1. Equal scores share a rank.
var rank: int
## Whose it is.
var account: String
## That account's name. Empty for a guest.
var name: String
## What the board has kept of that account's scores.
var score: int
## When it was reached, in seconds since 1970.
var reached_at: int
