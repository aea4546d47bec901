extends RefCounted
# Calls a listener for each of a room's ticks, and also for those that a short stall has skipped.

# After a longer stall the missed ticks stay skipped, or catching up would stall the next ones.
const MAX_LATE_MS := 250

var _rate: int
var _listener: Callable
var _count := 0
var _next := 0


func _init(rate: int, listener: Callable) -> void:
	_rate = rate
	_listener = listener


# `is_over` is asked before each step, since the step before it may have ended the match.
func run_until(number: int, is_over: Callable) -> void:
	if _count == 0 or (number - _next) * 1000 > MAX_LATE_MS * _rate:
		_next = number
	while _next <= number and _listener.is_valid() and not is_over.call():
		_count += 1
		_next += 1
		_listener.call(1.0 / _rate, _count, _next - 1)
