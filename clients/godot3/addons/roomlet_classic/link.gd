extends Reference
# Whole frames over a connected socket, however TCP splits or glues them. It never waits.

const Wire := preload("wire.gd")

# Over 600 updates: plenty for one frame of the game, and few enough not to freeze it.
const MAX_READ_BYTES := 65536
# On top of the system's own buffer; more would only be staler.
const MAX_UNSENT_BYTES := 65536

var is_closed := false
# The peer sent a header that no relay would. Nothing after it can be read.
var is_garbled := false

var _socket: StreamPeerTCP
var _unread := PoolByteArray()
var _unsent := PoolByteArray()
var _last_write_ms := 0


func _init(socket: StreamPeerTCP) -> void:
	_socket = socket


# The frames that have arrived whole, each as [kind, body].
func read() -> Array:
	_receive()
	var frames := []
	var at := 0
	while _unread.size() - at >= Wire.HEADER_BYTES:
		var size := Wire.frame_size(_unread, at)
		is_garbled = size < 0
		if is_garbled or at + size > _unread.size():
			break
		frames.append([_unread[at], Wire.slice(_unread, at + Wire.HEADER_BYTES, at + size)])
		at += size
	_unread = Wire.slice(_unread, at, _unread.size())
	return frames


# Takes the whole frame, or returns false and takes none of it.
func write(kind: int, body: PoolByteArray) -> bool:
	if _unsent.size() + Wire.HEADER_BYTES + body.size() > MAX_UNSENT_BYTES:
		return false
	if _unsent.size() == 0:
		_last_write_ms = OS.get_ticks_msec()
	_unsent.append_array(Wire.frame(kind, body))
	flush()
	return true


# An error is left for `read` to find, as the socket closes itself on one.
func flush() -> void:
	if _unsent.size() == 0:
		return
	var result := _socket.put_partial_data(_unsent)
	if result[0] == OK and result[1] > 0:
		_unsent = Wire.slice(_unsent, result[1], _unsent.size())
		_last_write_ms = OS.get_ticks_msec()


# How long the socket has been refusing bytes that wait for it.
func stalled_ms() -> int:
	return OS.get_ticks_msec() - _last_write_ms if _unsent.size() > 0 else 0


func has_partial_frame() -> bool:
	return _unread.size() > 0


func _receive() -> void:
	is_closed = _socket.get_status() != StreamPeerTCP.STATUS_CONNECTED
	if is_closed:
		return
	# A read that runs into the end of the stream loses its bytes, so ask only for what is there.
	var count := int(min(_socket.get_available_bytes(), MAX_READ_BYTES))
	if count > 0:
		_unread.append_array(_socket.get_partial_data(count)[1])
