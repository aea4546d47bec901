extends Reference
# One stay at a relay: dialling, the handshake, and naming the cause when it ends.

const Dialer := preload("dialer.gd")
const Failure := preload("failure.gd")
const Link := preload("link.gd")
const Names := preload("names.gd")
const Wire := preload("wire.gd")

const MAX_UPDATE_BYTES := Wire.MAX_BODY_BYTES - Wire.ID_BYTES
# A full relay closes at once. Its native port waits 10 s for a hello, and then closes.
const PROMPT_MS := 8000

var id := ""
var is_ready := false
# Set by `poll` when the connection is over.
var failure: Failure

var _dialer: Dialer
var _link: Link
var _name: PoolByteArray
var _timeout_ms: int
var _started_ms := -1


func _init(host: String, port: int, player_name: String, timeout_s: float) -> void:
	_dialer = Dialer.new(host, port)
	_name = Names.encode(player_name)
	_timeout_ms = int(timeout_s * 1000)


# News of the room, each as [kind, id, the bytes after the id]. The first is of kind READY, with
# our own id; the roster follows it as JOINs.
func poll() -> Array:
	if _started_ms < 0:
		# Not at `_init`: a game may load a level between joining and its next frame.
		_started_ms = OS.get_ticks_msec()
	var news := []
	if not _link:
		var socket := _dialer.poll()
		failure = _dialer.failure
		if socket:
			_link = Link.new(socket)
	if _link:
		_link.flush()
		for frame in _link.read():
			if not _accept(frame[0], frame[1], news):
				failure = _not_classic()
				break
	if not failure:
		failure = _diagnose()
	return news


# Returns null if the update is on its way.
func send(bytes: PoolByteArray) -> Failure:
	if bytes.size() > MAX_UPDATE_BYTES:
		var sentence := "The update has %d bytes, and at most %d fit."
		return Failure.new("too_large", sentence % [bytes.size(), MAX_UPDATE_BYTES])
	if not _link.write(Wire.Kind.UPDATE, id.to_ascii() + bytes):
		return Failure.new("congested", "Too many earlier updates are still waiting to be sent.")
	return null


func has_outlasted_timeout() -> bool:
	return OS.get_ticks_msec() - _started_ms > _timeout_ms


# Returns false for a frame that no classic relay would send now.
func _accept(kind: int, body: PoolByteArray, news: Array) -> bool:
	if id.empty():
		id = Wire.id_of(body) if kind == Wire.Kind.ID else ""
		return not id.empty() and _link.write(Wire.Kind.CERT, PoolByteArray())
	if kind == Wire.Kind.ROSTER:
		return not is_ready and _accept_roster(body, news)
	var subject := Wire.id_of(body)
	if kind == Wire.Kind.ID or subject.empty():
		return false
	# The roster supersedes whatever comes before it.
	if is_ready and subject != id:
		news.append([kind, subject, Wire.after_id(body)])
	return true


func _accept_roster(body: PoolByteArray, news: Array) -> bool:
	is_ready = _link.write(Wire.Kind.READY, id.to_ascii() + _name + PoolByteArray([Wire.SEPARATOR]))
	news.append([Wire.Kind.READY, id, PoolByteArray()])
	for entry in Wire.roster_entries(body):
		if not _accept(Wire.Kind.JOIN, entry, news):
			return false
	return true


func _diagnose() -> Failure:
	if _link and _link.is_garbled:
		return _not_classic()
	if _link and _link.is_closed:
		return _why_closed()
	if not is_ready and has_outlasted_timeout():
		var step := "Connecting" if _dialer.has_address else "Looking up the host name"
		var details := ["The handshake" if _link else step, _timeout_ms]
		return Failure.new("timed_out", "%s took more than %d ms." % details)
	if _link and _link.stalled_ms() > _timeout_ms:
		return Failure.new("timed_out", "The relay took no data for %d ms." % _timeout_ms)
	return null


func _why_closed() -> Failure:
	if not id.empty():
		return Failure.new("closed", "The connection to the relay was closed.")
	if _link.has_partial_frame():
		return _not_classic()
	if OS.get_ticks_msec() - _started_ms > PROMPT_MS:
		return Failure.new("not_classic", "The server never gave an id. The usual port is 6753.")
	return Failure.new("full", "The relay is full: it closed the connection before giving an id.")


func _not_classic() -> Failure:
	return Failure.new("not_classic", "The server does not speak the classic protocol.")
