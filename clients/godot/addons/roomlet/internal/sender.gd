extends RefCounted
# Chooses between the stream and a datagram for each frame, and keeps the two in order.

const _DatagramQueue := preload("datagram_queue.gd")
const _Link := preload("link.gd")
const _Outbox := preload("outbox.gd")
const _Traffic := preload("traffic.gd")
const _Wire := preload("wire.gd")

const TOO_FAST := (
	"roomlet: unreliable messages are being dropped, since the game sends more than the relay's "
	+ "rates allow. Send less, as with a synchronizer's replication_interval, or raise the "
	+ "relay's --max-byte-rate and --max-message-rate."
)
const TOO_SLOW := (
	"roomlet: unreliable messages are being dropped, since the game sends more than this link "
	+ "carries. Send less, as with a synchronizer's replication_interval."
)
# Up to this strain on the link and on the rates, no unreliable event is dropped.
const EASY_STRAIN := 0.5

var outbox: _Outbox
# Null while offline.
var link: _Link
var _datagrams: _DatagramQueue
var _traffic: _Traffic
# What the link had not taken after the last step, as a part of the most that it may leave.
var _link_strain := 0.0
# The game's last frame in which an unreliable event was too large for a datagram. A datagram in the
# rest of that frame would arrive before the event, and the relay would drop it.
var _streaming_frame := -1
var _has_warned := false
# The global generator is the game's, which may have seeded it.
var _random := RandomNumberGenerator.new()


func _init(traffic: _Traffic) -> void:
	outbox = _Outbox.new(traffic)
	_datagrams = _DatagramQueue.new(traffic)
	_traffic = traffic


# Returns false if there is no space for a frame that must not be lost.
func send(frame: PackedByteArray) -> bool:
	if frame[0] == _Wire.Kind.UNRELIABLE:
		send_unreliable([frame])
		return true
	# A request may leave the room, or give it away.
	if frame[0] == _Wire.Kind.CONTROL:
		repeat_state(0)
		_stream_events()
	# A write with no position must not take the place of a move.
	var owed := _datagrams.owed(_Wire.state_id_of(frame))
	if owed and _Outbox.is_move(owed) and not _Outbox.is_move(frame):
		_stream(owed)
	if _suits_udp(frame) and outbox.pace.spend(frame):
		_datagrams.add_state(frame)
		return true
	return _stream(frame)


# The frames all take the same way, which is decided once.
func send_unreliable(frames: Array[PackedByteArray]) -> void:
	if not link or outbox.has_gate():
		_traffic.messages_dropped += frames.size()
		return
	var bytes := 0
	var largest := 0
	for frame: PackedByteArray in frames:
		bytes += frame.size()
		largest = maxi(largest, frame.size())
	if (
		_link_strain > EASY_STRAIN
		or not outbox.pace.spend_within(EASY_STRAIN, frames.size(), bytes)
	):
		var spared := frames.filter(_is_spared)
		_traffic.messages_dropped += frames.size() - spared.size()
		frames = spared
	if link.path and largest > link.path.frames_bytes:
		_streaming_frame = Engine.get_process_frames()
	if _is_path_clear():
		_datagrams.add_events(frames)
		return
	_stream_events()
	for frame: PackedByteArray in frames:
		link.write(frame)


func uses_udp() -> bool:
	return link and link.path and link.path.works()


func waiting_bytes() -> int:
	return outbox.waiting_bytes() + (link.backlog_bytes() if link else 0)


# Whether the relay may not have our last write of a key.
func is_writing(state_id: int) -> bool:
	return outbox.is_writing(state_id) or _datagrams.is_writing(state_id)


func repeat_state(quiet_ms := _DatagramQueue.QUIET_MS) -> void:
	for frame: PackedByteArray in _datagrams.quiet_state(quiet_ms):
		_stream(frame)


func forget_room() -> void:
	_traffic.messages_dropped += _datagrams.unsent_frames()
	_datagrams = _DatagramQueue.new(_traffic)


# Call it after the link's own flush: the relay drops a datagram that is ahead of the stream.
func flush_datagrams(is_periodic := false) -> void:
	_link_strain = float(link.backlog_bytes()) / _Outbox.WINDOW_BYTES if link else 0.0
	if link and link.path:
		_datagrams.flush(link.path, is_periodic)
	else:
		_traffic.messages_dropped += _datagrams.take_events().size()


# Drops are by chance, which grows with the strain. A fixed limit would always drop the end of a
# step, and so the same receivers' packets.
func _is_spared(frame: PackedByteArray) -> bool:
	var bearable := _random.randf_range(EASY_STRAIN, 1.0)
	if _link_strain > bearable:
		_warn(TOO_SLOW)
		return false
	if outbox.pace.strain() > bearable or not outbox.pace.spend(frame):
		_warn(TOO_FAST)
		return false
	return true


func _warn(text: String) -> void:
	if not _has_warned:
		_has_warned = true
		push_warning(text)


func _suits_udp(frame: PackedByteArray) -> bool:
	return _is_path_clear() and _DatagramQueue.can_carry(frame, link.path) and not outbox.has_gate()


# Whether a datagram would get through, and pass nothing that must come first.
func _is_path_clear() -> bool:
	var is_streaming := _streaming_frame == Engine.get_process_frames()
	return not is_streaming and uses_udp() and not outbox.has_waiting()


# Moves the step's unreliable events to the stream, since their datagram cannot follow a barrier.
func _stream_events() -> void:
	for event: PackedByteArray in _datagrams.take_events():
		if link:
			link.write(event)
		else:
			_traffic.messages_dropped += 1


func _stream(frame: PackedByteArray) -> bool:
	if not outbox.add(frame):
		return false
	_datagrams.yield_to(frame)
	if link:
		outbox.flush(link)
	return true
