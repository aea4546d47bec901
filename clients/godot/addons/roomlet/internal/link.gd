extends RefCounted
# One connection's bytes, whatever carries them. What is written before it opens waits.

const _Path := preload("path.gd")
const _Periodic := preload("periodic.gd")
const _Traffic := preload("traffic.gd")

# The relay closes a WebSocket with these and a code, or else is stopping. A proxy uses others.
const RELAY_STATUSES: Array[int] = [1002, 1008, 1009]

# For datagrams, if the relay offered it.
var path: _Path
# Why it ended, or empty while it lasts.
var failure := ""
# The error code in a WebSocket's close. A relay that is short of memory may send nothing else.
var close_code := ""
var traffic := _Traffic.new()
var _unsent := PackedByteArray()
# Frames count as sent at the next flush that sends anything.
var _uncounted_frames := 0
# Where a tick's frames start in `_unsent`, or -1 if there are none to mark.
var _tick_start := -1


func write(frame: PackedByteArray) -> void:
	_unsent.append_array(frame)
	_uncounted_frames += 1
	if path:
		path.sent_marks.count(frame[0])


# The address that answered. A browser does not tell it.
func ip() -> String:
	return ""


func backlog_bytes() -> int:
	return _unsent.size()


func begin_tick() -> void:
	_tick_start = _unsent.size()


# Marks what was written since begin_tick(), unless some of that has been flushed.
func mark_tick() -> void:
	if _tick_start >= 0:
		_Periodic.mark(_unsent, _tick_start)
	_tick_start = -1


func has_unsent() -> bool:
	return not _unsent.is_empty()


func flush() -> void:
	if not _unsent.is_empty():
		_tick_start = -1
		var sent := _send(_unsent)
		if sent > 0:
			_unsent = _unsent.slice(sent)
			traffic.bytes_sent += sent
			traffic.messages_sent += _uncounted_frames
			_uncounted_frames = 0


# Drives the connection, and returns what has arrived.
func read() -> PackedByteArray:
	return PackedByteArray()


# Returns how many of the bytes it took.
func _send(_bytes: PackedByteArray) -> int:
	return 0


func _note_close(status: int, reason: String) -> void:
	if (status in RELAY_STATUSES or reason == "stopping") and reason.is_valid_ascii_identifier():
		close_code = reason
