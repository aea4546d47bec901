extends RefCounted
# Decides when the engine meets each player, and whose packets it gets. All ids are the room's.
#
# Being in the room is not enough, since a player may make its peer much later. So:
#   OPEN                 The host has made its peer. Those who are waiting knock again.
#   KNOCK nonce          A newcomer asks the host.
#   WELCOME nonce known term
#                        The host and the newcomer meet. `known` if they had under an earlier host.
#   INTRODUCE id ids...  The host's engine has admitted `id`, which now meets the others, `ids`.
#   GREET                From each of those to the newcomer. Earlier broadcasts were not for it.
#   RELEASE id           The host has sent its spawns. Packets between the newcomer and the others
#                        wait for this: one that came before its node would freeze it for good.
#   DISMISS id           `id` has knocked again with a new peer, so its old one is gone.
#   BEHIND, CAUGHT_UP    Between these, the host's spawns may be waiting in our lane. The others'
#                        reliable packets wait too, for the same reason as above.

# `again` if the game knows the player already. `vouched` if they need not authenticate.
signal met(id: int, again: bool, vouched: bool)
# `forgotten` if the game knows the player from an earlier host, and the engine does not.
signal parted(id: int, forgotten: bool)
signal packet_arrived(packet: _Packet)
# `host` is about to change, and must be set to `id` by the handler.
signal host_replaced(id: int)
signal ended(error: RoomletError)

const _Batch := preload("batch.gd")
const _Joiner := preload("joiner.gd")
const _Message := preload("peer_message.gd")
const _Packet := preload("packet.gd")

const MARKERS: Array[int] = [
	_Message.Type.GREET, _Message.Type.RELEASE, _Message.Type.BEHIND, _Message.Type.CAUGHT_UP
]
# A RELEASE comes a frame after its INTRODUCE, unless the host has hung.
const MAX_HELD_BYTES := 64 << 20


class _Member:
	var joiner := _Joiner.new()
	var nonce: int
	var greeted := true
	var introduced := false
	# The newcomer whose RELEASE this member's packets wait for, or 0.
	var held_for := 0
	var held: Array[_Packet] = []
	var held_bytes := 0


# The player whom the engine has as peer 1.
var host: int
# Whether we have ever been the host or been welcomed by one.
var connected := false
# From a knock until its welcome.
var waiting := false
# Marks packets, since a datagram from before a change of host can come after it.
var term := 0
var _me: int
var _migrates: bool
# Whether players meet the host alone, since all that they send goes to it.
var _host_only: bool
var _batch: _Batch
var _next_host: int
var _nonce := 0
var _introduced := false
var _is_behind := false
var _members: Dictionary[int, _Member] = {}
# Those in the room. The host may introduce a player whose leave it has not seen yet.
var _present: Dictionary[int, bool] = {}
# Those whom the game has met, under any host.
var _known: Dictionary[int, bool] = {}
var _left_while_waiting: Array[int] = []
var _to_introduce: Array[int] = []
var _to_release: Array[int] = []


func _init(room: RoomletRoom, batch: _Batch) -> void:
	_me = room.me
	_migrates = room.host_migration
	_host_only = room.host_only
	_batch = batch
	host = room.host
	for id: int in room._member_ids():
		add(id)
	follow(host)


# The room's host is now `id`.
func follow(id: int) -> void:
	if connected and not _migrates:
		ended.emit(RoomletError.new("host_left", "The host is gone."))
		return
	for member_id: int in _members:
		_batch.remove_receiver(member_id)
	_members.clear()
	_to_introduce.clear()
	_to_release.clear()
	_introduced = false
	_is_behind = false
	_next_host = id
	waiting = true
	if id == _me:
		term = (term + 1 + Time.get_ticks_usec() % 255) % 256
		_batch.tell(0, _Message.Type.OPEN)
		_settle()
		_part_with_leavers()
	else:
		_nonce = Time.get_ticks_usec() & 0x7FFFFFFF
		_batch.tell(id, _Message.Type.KNOCK, [_nonce])


func add(id: int) -> void:
	_present[id] = true


# Call it before `remove`, so that a leaver's last packets do not go with it.
func hand_over_held(id: int) -> void:
	var member: _Member = _members.get(id)
	if member and member.held_for == 0:
		for packet: _Packet in member.held:
			packet_arrived.emit(packet)
		member.held = []
		member.held_bytes = 0


func remove(id: int) -> void:
	_present.erase(id)
	_part(id)
	_batch.lanes.remove(id)


# For the host, whose engine may forget a player before the relay has put them out.
func ignore(id: int) -> void:
	if id in _members:
		_members[id].greeted = false


# For the host. `admitted(id)` says whether its engine is done authenticating a player.
func introduce(admitted: Callable) -> void:
	if _to_introduce.is_empty():
		return
	for id: int in _to_introduce.filter(admitted):
		_to_introduce.erase(id)
		var others := _members.keys().filter(_is_introduced)
		_members[id].introduced = true
		_to_release.append(id)
		_batch.tell(0, _Message.Type.INTRODUCE, [id] + others)


# For the host, a frame after `introduce`.
func release() -> void:
	for id: int in _to_release:
		_batch.tell(0, _Message.Type.RELEASE, [id])
	_to_release.clear()


# Whether `receive` may change who is who, so that earlier packets must be handled first.
static func changes_members(message: PackedByteArray) -> bool:
	return message[0] not in MARKERS and not _Message.is_packet(message)


func receive(message: PackedByteArray, from: int) -> void:
	var member: _Member = _members.get(from)
	if _Message.is_packet(message):
		if member and member.greeted:
			_take(member, member.joiner.take(message, from, term))
		return
	var numbers := _Message.numbers(message)
	if message[0] == _Message.Type.GREET and member:
		member.greeted = true
	elif message[0] == _Message.Type.KNOCK and host == _me and not waiting and numbers:
		_on_knock(from, numbers[0])
	elif from == _next_host:
		_hear_host(message[0], numbers)


func _hear_host(type: int, numbers: PackedInt32Array) -> void:
	if type == _Message.Type.OPEN:
		if waiting:
			_batch.tell(_next_host, _Message.Type.KNOCK, [_nonce])
		else:
			follow(_next_host)
	elif waiting:
		if type == _Message.Type.WELCOME and numbers.size() >= 3 and numbers[0] == _nonce:
			term = numbers[2]
			_settle()
			_meet(host, _Member.new(), numbers[1] != 0)
			_part_with_leavers()
	elif type == _Message.Type.BEHIND or type == _Message.Type.CAUGHT_UP:
		_is_behind = type == _Message.Type.BEHIND
		_deliver_held()
	elif numbers.is_empty():
		return
	elif type == _Message.Type.INTRODUCE:
		_on_introduce(numbers[0], numbers.slice(1))
	elif type == _Message.Type.RELEASE:
		_on_release(numbers[0])
	elif type == _Message.Type.DISMISS and numbers[0] != _me:
		_part(numbers[0])


func _on_knock(id: int, nonce: int) -> void:
	if id in _members:
		if _members[id].nonce == nonce:
			return
		_batch.tell(0, _Message.Type.DISMISS, [id])
		_part(id)
		# It knocks again in a later frame, when the game has freed the nodes that bear its id.
		_batch.tell(id, _Message.Type.OPEN)
		return
	var member := _Member.new()
	member.nonce = nonce
	_batch.tell(id, _Message.Type.WELCOME, [nonce, int(id in _known), term])
	if not _host_only:
		_to_introduce.append(id)
	_meet(id, member, id in _known)


func _on_introduce(newcomer: int, others: PackedInt32Array) -> void:
	if newcomer == _me:
		_introduced = true
	elif _introduced:
		_batch.tell(newcomer, _Message.Type.GREET)
		others = [newcomer]
	else:
		return
	for id: int in others:
		if id in _present and id not in _members:
			var member := _Member.new()
			member.greeted = newcomer != _me
			member.held_for = newcomer
			_meet(id, member, true)


func _on_release(newcomer: int) -> void:
	for member: _Member in _members.values():
		if member.held_for == newcomer:
			member.held_for = 0
	_deliver_held()


func _deliver_held() -> void:
	if not _is_behind:
		for id: int in _members:
			hand_over_held(id)


func _take(member: _Member, packet: _Packet) -> void:
	if not packet:
		return
	var is_reliable := packet.mode == MultiplayerPeer.TRANSFER_MODE_RELIABLE
	if member.held_for == 0 and not (_is_behind and is_reliable and packet.from != host):
		packet_arrived.emit(packet)
	elif is_reliable:
		member.held.append(packet)
		member.held_bytes += packet.bytes.size()
		if member.held_bytes > MAX_HELD_BYTES:
			ended.emit(RoomletError.new("host_not_ready", "The host is stuck letting a player in."))


func _meet(id: int, member: _Member, vouched: bool) -> void:
	var again := id in _known
	_batch.add_receiver(id)
	_members[id] = member
	_known[id] = true
	met.emit(id, again, vouched)


func _part(id: int) -> void:
	_batch.remove_receiver(id)
	var forgotten := not _members.erase(id)
	_to_introduce.erase(id)
	if waiting:
		_left_while_waiting.append(id)
	elif _known.erase(id):
		parted.emit(id, forgotten)


func _settle() -> void:
	waiting = false
	# A newcomer can inherit the room from a host that it never met.
	var replaced := connected or (_next_host == _me and host != _me)
	connected = true
	if replaced:
		host_replaced.emit(_next_host)
	host = _next_host


func _part_with_leavers() -> void:
	var leavers := _left_while_waiting
	_left_while_waiting = []
	for id: int in leavers:
		_part(id)


func _is_introduced(id: int) -> bool:
	return _members[id].introduced
