extends RefCounted
# The relay's time, estimated from pongs.

const _Frame := preload("frame.gd")
const _Wire := preload("wire.gd")

const SAMPLES := 8
# Clocks drift apart, so a sample counts as slower by this share of its age.
const AGING := 0.001

var rtt_ms := 0.0
var _trips_us: Array[int] = []
# The best sample. The quickest trip has the least error, and outlasts any run of late pongs.
var _offset_us := 0
var _best_trip_us := 0
var _best_at_us := 0
var _last_us := 0


func stamp() -> int:
	return Time.get_ticks_usec() & _Wire.U32


func is_set() -> bool:
	return not _trips_us.is_empty()


func add(pong: _Frame) -> void:
	var trip_us := (stamp() - pong.peer) & _Wire.U32
	var at_us := Time.get_ticks_usec()
	var offset_us := pong.body.decode_u64(0) + (trip_us >> 1) - at_us
	# A sample that this one contradicts dates from before a sleep, which stops the local clock.
	var slept := absi(_offset_us - offset_us) > _best_trip_us + trip_us + 5000
	if not is_set() or slept or trip_us <= _best_trip_us + (at_us - _best_at_us) * AGING:
		_offset_us = offset_us
		_best_trip_us = trip_us
		_best_at_us = at_us
	_trips_us = _trips_us.slice(1 - SAMPLES)
	_trips_us.append(trip_us)
	var sorted := _trips_us.duplicate()
	sorted.sort()
	rtt_ms = sorted[(sorted.size() - 1) >> 1] / 1000.0


# Half of the trip that set the clock. If the two directions differ, this and the clock are wrong by
# the same amount, which cancels out. Unlike `rtt_ms`, it does not rise with a backlog.
func one_way_ms() -> float:
	return _best_trip_us / 2000.0


func now_ms() -> float:
	if is_set():
		_last_us = maxi(_last_us, Time.get_ticks_usec() + _offset_us)
	return _last_us / 1000.0
