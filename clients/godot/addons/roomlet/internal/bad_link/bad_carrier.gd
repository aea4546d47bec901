extends "../carrier.gd"
# Lies over a real carrier, and delays, reorders and loses its datagrams.

const _Carrier := preload("../carrier.gd")
const _Conditions := preload("conditions.gd")
const _DelayLine := preload("delay_line.gd")

var _real: _Carrier
var _send_due_stream: Callable
var _up: _DelayLine
var _down: _DelayLine


func _init(conditions: _Conditions, real: _Carrier, send_due_stream: Callable) -> void:
	id = real.id
	frames_bytes = real.frames_bytes
	_real = real
	_send_due_stream = send_due_stream
	_up = _DelayLine.new(conditions)
	_down = _DelayLine.new(conditions)


func send(datagram: PackedByteArray) -> void:
	_up.add_datagram(datagram)
	_send_due()


func receive() -> Array[PackedByteArray]:
	_send_due()
	for datagram: PackedByteArray in _real.receive():
		_down.add_datagram(datagram)
	return _down.take()


func _send_due() -> void:
	var datagrams := _up.take()
	# The relay drops a datagram that is ahead of the stream, which a steady delay must not cause.
	_send_due_stream.call()
	for datagram: PackedByteArray in datagrams:
		_real.send(datagram)
