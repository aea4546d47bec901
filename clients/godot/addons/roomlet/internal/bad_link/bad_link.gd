extends "../link.gd"
# Lies over a real link, and delays or cuts its stream.

const _Conditions := preload("conditions.gd")
const _DelayLine := preload("delay_line.gd")
const _Link := preload("../link.gd")

var _real: _Link
var _cut_at_ms: float
var _up: _DelayLine
var _down: _DelayLine
var _is_ending := false


# `dial_real` returns the real link.
func _init(conditions: _Conditions, dial_real: Callable) -> void:
	_cut_at_ms = conditions.dial()
	_real = _Link.new() if _is_cut() else dial_real.call()
	_up = _DelayLine.new(conditions)
	_down = _DelayLine.new(conditions)


# A network still delivers what a game sent just before it quit, such as its bye.
func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and _Conditions.now_ms() < _cut_at_ms:
		for piece: PackedByteArray in _up.take(INF):
			_real.write(piece)
		_real.flush()


func ip() -> String:
	return _real.ip()


func backlog_bytes() -> int:
	return super() + _real.backlog_bytes()


func read() -> PackedByteArray:
	var bytes := PackedByteArray()
	if _is_cut():
		failure = "the option bad_link has cut it"
		return bytes
	send_due()
	if not _is_ending:
		var chunk := _real.read()
		# The end of the stream takes its time too, as a last piece that may be empty.
		_is_ending = not _real.failure.is_empty()
		if _is_ending or not chunk.is_empty():
			_down.add_to_stream(chunk)
	for piece: PackedByteArray in _down.take():
		bytes.append_array(piece)
	if _is_ending and _down.is_empty():
		failure = _real.failure
		close_code = _real.close_code
	return bytes


# Hands the real link what has had its delay.
func send_due() -> void:
	if not _is_cut():
		for piece: PackedByteArray in _up.take():
			_real.write(piece)
		_real.flush()


func _send(bytes: PackedByteArray) -> int:
	if _is_cut():
		return 0
	_up.add_to_stream(bytes.duplicate())
	send_due()
	return bytes.size()


func _is_cut() -> bool:
	return _Conditions.now_ms() >= _cut_at_ms
