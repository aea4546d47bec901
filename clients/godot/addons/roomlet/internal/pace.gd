extends RefCounted
# Keeps what we send within the relay's rates, so that catching up never ends in too_fast.

const _Wire := preload("wire.gd")

# How far we run ahead of the rates, and how much of them may be in flight. After a stall both
# arrive at once, and the relay allows 5 s.
const AHEAD_MS := 2000.0
# Leaves a tenth of each rate for Acks, pings and the headers of datagrams.
const MS_PER_RATE := 1000.0 / 0.9
const REQUEST_WEIGHT := 20

var limits: Dictionary[String, int]
# An operator has no rates.
var is_exempt := false
# How many times over we have the rates. A host has them once for each other player.
var shares := 1
var _paid_until_ms := 0.0


# How many frames the relay counts this one as.
static func weight(frame: PackedByteArray) -> int:
	return REQUEST_WEIGHT if frame[0] == _Wire.Kind.CONTROL else 1


# Counts a frame against the rates, if they allow it now.
func spend(frame: PackedByteArray) -> bool:
	var now_ms := Time.get_ticks_msec()
	if _paid_until_ms > now_ms + AHEAD_MS:
		return false
	_paid_until_ms = maxf(_paid_until_ms, now_ms) + cost_ms(weight(frame), frame.size())
	return true


# Counts many frames against the rates, unless that would take the strain past `limit`.
func spend_within(limit: float, frames: int, bytes: int) -> bool:
	var now_ms := Time.get_ticks_msec()
	var until_ms := maxf(_paid_until_ms, now_ms) + cost_ms(frames, bytes)
	if until_ms > now_ms + limit * AHEAD_MS:
		return false
	_paid_until_ms = until_ms
	return true


func cost_ms(frames: float, bytes: float) -> float:
	if is_exempt:
		return 0.0
	var seconds := maxf(frames / limits.messages_per_second, bytes / limits.bytes_per_second)
	return MS_PER_RATE * seconds / shares


# How far ahead of the rates we are: 0 if not at all, and 1 at the most that we may be.
func strain() -> float:
	return maxf(_paid_until_ms - Time.get_ticks_msec(), 0) / AHEAD_MS


func has_spare() -> bool:
	return strain() < 0.25
