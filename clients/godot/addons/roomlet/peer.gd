class_name RoomletPeer
extends MultiplayerPeerExtension
## Runs Godot's multiplayer in a [RoomletRoom]: RPCs, spawners and synchronizers.
##
## [codeblock]
## var peer := RoomletPeer.create("example.com", {game = "tag"})
## peer.room_entered.connect(print)  # The code for RoomletPeer.join.
## multiplayer.multiplayer_peer = peer
## [/codeblock]
## A game that has a [RoomletClient] in a room calls [code]RoomletPeer.new(client.room)[/code].
## [br][br]
## The room's host is peer 1, and any other player's peer id is their id in the room. A broken link
## is resumed unseen, but a [signal RoomletClient.gap] disconnects the peer and leaves the room.
## A client that the game opened itself stays open, so it can join again for another peer.
## Closing or dropping the peer leaves the room.
## [member MultiplayerPeer.refuse_new_connections] locks the room, and
## [method MultiplayerPeer.disconnect_peer] kicks.
## A spectator is a peer like any other, but its RPCs and synchronizers are ignored.
## RPCs, spawners and synchronizers take no notice of a room's grid. A teleport ends the peer, so
## make another for the next room.
## [br][br]
## Reliable packets wait for each receiver separately. Until a newcomer has had all that the host
## has queued for it, the other players' reliable packets to it wait too. A player who is kicked
## still gets up to 512 KiB of what was queued.
## A broadcast is uploaded once, unless it is large and its receivers take it at different speeds.
## The engine's always-on sync packets, and its first RPCs to a node, are uploaded for each peer.
## [br][br]
## A client that has called [method RoomletClient.host] is a dedicated server, and needs no open
## port. While it is away, peers stay connected, and reliable RPCs are kept for as long as its seat
## is held. When another server makes its peer in the same room, the players are disconnected with
## [code]host_left[/code], and can join again at once. With [member RoomletRoomInfo.host_only], a
## player's only peer is 1.
## [br][br]
## When the host is gone, the others get [signal MultiplayerAPI.server_disconnected], unless the
## room has [member RoomletRoomInfo.host_migration]: see [signal host_changed] and [RoomletWorld].

## A peer from [method create] or [method join] has its [member room], whose code this is.
signal room_entered(code: String)
## The room's [signal RoomletRoom.tick], which can be connected before there is a [member room].
signal tick(number: int)
## The host is about to change. Spawned nodes are still there.
signal host_changing
## The peer [param new_id] has taken over, and is now peer 1. The former peer 1 is now
## [param old_id]; if it has left, [signal MultiplayerAPI.peer_disconnected] follows with that id.
## Spawned nodes are gone, and the new host should spawn them again; a [RoomletWorld]
## has just done so. A newcomer that takes over before it has met the host gets this in place of
## [signal MultiplayerAPI.connected_to_server].
## [br][br]
## [method MultiplayerAPI.get_peers] is empty at this point, and fills again with each
## [signal peer_reconnected]. To spawn by hand, go through [member RoomletRoom.players] with
## [method peer_id]. A former host that is still in the room plays on as [param old_id].
signal host_changed(old_id: int, new_id: int)
## After [signal host_changed], the peer [param id] can be called again.
signal peer_reconnected(id: int)
## A packet was not sent, since it is over [constant MAX_PACKET_BYTES] or on a channel over 255.
## Godot's [method Node.rpc] does not pass such errors on.
signal send_failed(error: RoomletError)

# Just before host_changed, so that the game's handlers find the world restored.
signal _restarted

const _Api := preload("internal/scene_api.gd")
const _Batch := preload("internal/batch.gd")
const _Entry := preload("internal/entry.gd")
const _Inbox := preload("internal/inbox.gd")
const _Life := preload("internal/life.gd")
const _Message := preload("internal/peer_message.gd")
const _Packet := preload("internal/packet.gd")
const _Queue := preload("internal/queue.gd")
const _Roster := preload("internal/roster.gd")
const _Wire := preload("internal/wire.gd")

## The largest RPC or other packet: 1 MiB.
const MAX_PACKET_BYTES := _Message.MAX_PACKET_BYTES

const _MAX_CHANNEL := 255
# Only a peer that is never polled gathers this much.
const _MAX_INBOX_BYTES := 64 << 20

## The room. After [method create] or [method join] it is [code]null[/code] until
## [signal room_entered]. Its [member RoomletRoom.client] is the connection.
var room: RoomletRoom:
	get:
		return _room
## Why the peer is disconnected, or [code]null[/code]. After a kick, its message is the reason.
var error: RoomletError:
	get:
		return _error
## How long to wait for the host to make its own peer, before failing with
## [code]host_not_ready[/code]. The wait starts anew when a dedicated host that is away is back.
var timeout_ms := 30_000

var _room: RoomletRoom
var _error: RoomletError
var _batch: _Batch
var _roster: _Roster
# Only for a peer that has a client of its own.
var _entry: _Entry
var _is_creating := false
var _was_in_use := false
var _inbox := _Inbox.new()
# Ready for the engine.
var _packets := _Queue.new()
var _polled_at_ms := Time.get_ticks_msec()
var _waited_ms := 0
var _target := 0
var _mode := TRANSFER_MODE_RELIABLE
var _channel := 0
var _refusing := false
var _unique_id := 0


func _init(its_room: RoomletRoom, _own_entry: RefCounted = null) -> void:
	_entry = _own_entry
	if _entry:
		_entry.finished.connect(_on_entry_finished)
		_follow_frames.call_deferred()
	elif its_room and its_room.active:
		_enter(its_room)
	else:
		_room = its_room
		_unique_id = its_room.me if its_room else 0
		_error = RoomletError.new("not_in_room", "A RoomletPeer needs a room that you are in.")
		push_error("roomlet: ", error)


func _notification(what: int) -> void:
	# This repeats `_leave`, since an object that is being freed cannot call its own methods.
	if what == NOTIFICATION_PREDELETE and _room and _room.active:
		_room.leave()
	if what == NOTIFICATION_PREDELETE and _entry:
		_entry.close()


## Opens a private room, and returns at once with a peer that is its server, as
## [method ENetMultiplayerPeer.create_server] does. The room's code comes by [signal room_entered].
## A failure comes as [signal MultiplayerAPI.server_disconnected], with its cause in [member error].
## Close or replace the peer to cancel.
## [br][br]
## [param address] and [param options] are those of [method RoomletClient.open], and
## [param room_options] those of [method RoomletClient.create].
static func create(address: Variant, options: Dictionary, room_options := {}) -> RoomletPeer:
	var peer := RoomletPeer.new(null, _Entry.new())
	peer._is_creating = true
	peer._unique_id = 1
	peer._entry.create(address, options, room_options)
	return peer


## Joins the room of [param code], and returns at once with a peer that is connecting, as
## [method ENetMultiplayerPeer.create_client] does. [signal MultiplayerAPI.connected_to_server]
## follows, or [signal MultiplayerAPI.connection_failed] with its cause in [member error]. The
## peer's id is 0 until [signal room_entered]. Close or replace the peer to cancel.
## [br][br]
## [param address] and [param options] are those of [method RoomletClient.open], and
## [param room_options] may have the room's [code]password[/code].
static func join(
	address: Variant, code: String, options: Dictionary, room_options := {}
) -> RoomletPeer:
	var peer := RoomletPeer.new(null, _Entry.new())
	peer._entry.join(address, options, code, room_options)
	return peer


## The id in the room of a peer. They differ only for the host.
func player_id(its_peer_id: int) -> int:
	return _roster.host if its_peer_id == 1 and _roster else its_peer_id


## The peer id of a player in the room.
func peer_id(its_player_id: int) -> int:
	return 1 if _roster and its_player_id == _roster.host else its_player_id


func _poll() -> void:
	if _error:
		return
	_Life.keep(self)
	if not _room:
		_entry.poll()
	elif _room._seat.client:
		_room._seat.client.poll()
	if _roster:
		_roster.release()
		_roster.introduce(_is_admitted)
	_inbox.run(_has_packets)
	var is_waiting := _roster and _roster.waiting and not _room.host_away
	_waited_ms = _waited_ms + _Life.frame_ms(_polled_at_ms) if is_waiting else 0
	_polled_at_ms = Time.get_ticks_msec()
	if _waited_ms > timeout_ms and _inbox.is_empty():
		_end(RoomletError.new("host_not_ready", "The host has not set up its multiplayer peer."))


func _close() -> void:
	if not error:
		_leave(RoomletError.new("left", "You left the room."))


func _disconnect_peer(id: int, _force: bool) -> void:
	if error:
		return
	if _is_server() and room:
		_roster.ignore(id)
		_packets.keep_only(func(packet: _Packet) -> bool: return packet.from != id)
		room.kick(player_id(id))
	elif id == 1:
		_close()


func _get_connection_status() -> ConnectionStatus:
	# The engine asks this as soon as it is given the peer.
	_was_in_use = _was_in_use or _Api.of(self) != null
	if _error:
		return CONNECTION_DISCONNECTED
	var is_met := _roster.connected if _roster else _is_creating
	return CONNECTION_CONNECTED if is_met else CONNECTION_CONNECTING


# The id is kept ready, since in each frame the engine asks for it for every synchronizer and peer.
func _get_unique_id() -> int:
	return _unique_id


func _is_server() -> bool:
	return _unique_id == 1


func _is_server_relay_supported() -> bool:
	return false


func _set_refuse_new_connections(enable: bool) -> void:
	_refusing = enable
	if _is_server() and room:
		room.update({"locked": enable})


func _is_refusing_new_connections() -> bool:
	return _refusing


func _set_target_peer(id: int) -> void:
	_target = id


func _set_transfer_mode(mode: TransferMode) -> void:
	_mode = mode


func _get_transfer_mode() -> TransferMode:
	return _mode


func _set_transfer_channel(channel: int) -> void:
	_channel = channel


func _get_transfer_channel() -> int:
	return _channel


func _get_max_packet_size() -> int:
	return MAX_PACKET_BYTES


func _put_packet_script(bytes: PackedByteArray) -> Error:
	if _error:
		return ERR_UNCONFIGURED
	if bytes.size() > MAX_PACKET_BYTES:
		var sizes := [bytes.size(), MAX_PACKET_BYTES]
		return _refuse("too_large", "The packet has %d bytes; the limit is %d." % sizes)
	if _channel < 0 or _channel > _MAX_CHANNEL:
		return _refuse("bad_field", "The transfer channel must be from 0 to %d." % _MAX_CHANNEL)
	if not _room:
		return OK
	# As with ENet, the others hear of a newcomer before anything that its coming sets off.
	_roster.introduce(_is_admitted)
	var message := _Message.packet(_mode, _channel, _roster.term, bytes)
	if _target > 0:
		_batch.add(message, _roster.host if _target == 1 else _target)
		return OK
	for id: int in _batch.uplink.audience:
		if id != player_id(-_target):
			_batch.add(message, id)
	return OK


func _get_available_packet_count() -> int:
	return _packets.size()


func _get_packet_peer() -> int:
	var packet: _Packet = _packets.first()
	return peer_id(packet.from) if packet else 0


func _get_packet_mode() -> TransferMode:
	var packet: _Packet = _packets.first()
	return packet.mode if packet else TRANSFER_MODE_RELIABLE


func _get_packet_channel() -> int:
	var packet: _Packet = _packets.first()
	return packet.channel if packet else 0


func _get_packet_script() -> PackedByteArray:
	var packet: _Packet = _packets.pop()
	return packet.bytes if packet else PackedByteArray()


func _refuse(code: String, message: String) -> Error:
	var refusal := RoomletError.new(code, message)
	push_error("roomlet: ", refusal)
	send_failed.emit(refusal)
	return ERR_INVALID_PARAMETER


func _enter(its_room: RoomletRoom) -> void:
	_room = its_room
	_batch = _Batch.new(room._seat)
	_batch.uplink.overflowed.connect(_end)
	_roster = _Roster.new(room, _batch)
	_unique_id = peer_id(room.me)
	_roster.met.connect(_on_met)
	_roster.parted.connect(_on_parted)
	_roster.packet_arrived.connect(_packets.push)
	_roster.host_replaced.connect(_on_host_replaced)
	_roster.ended.connect(_end)
	_inbox.message_due.connect(_roster.receive)
	room._seat.reserved_event.connect(_on_message)
	room._seat.events_lost.connect(_on_events_lost)
	room.player_joined.connect(_on_player_joined)
	room.player_left.connect(_on_player_left)
	room.spectator_joined.connect(_on_player_joined)
	room.spectator_left.connect(_on_player_left)
	room.host_changed.connect(_on_host_changed)
	room.changed.connect(_on_room_changed)
	room.left.connect(_on_left)
	room.tick.connect(tick.emit)
	_on_room_changed()


func _follow_frames() -> void:
	if _Life.tree():
		_Life.tree().process_frame.connect(_close_if_replaced)


# The game may still refer to the peer, whose own client would then keep the seat for ever.
func _close_if_replaced() -> void:
	if _was_in_use and not _Api.of(self):
		_close()


func _on_entry_finished(its_room: RoomletRoom, cause: RoomletError) -> void:
	if error:
		return
	if cause:
		# The engine takes no peer that has failed already, so this waits for its first poll.
		_inbox.add(_fail.bind(cause))
		return
	var was_refusing := _refusing
	_enter(its_room)
	if was_refusing:
		_set_refuse_new_connections(true)
	room_entered.emit(room.code)


# Godot's signal has no cause, and a game that was written for ENet does not look for one.
func _fail(cause: RoomletError) -> void:
	push_warning("roomlet: could not %s: %s" % ["host" if _is_creating else "join", cause])
	_end(cause)


func _has_packets() -> bool:
	return _packets.size() > 0


func _on_message(message: PackedByteArray, from: int, channel: int) -> void:
	if _error or message.is_empty() or from == _room.me or _batch.lanes.hear(message, from):
		return
	if from in _room.spectators and not _Message.is_passive(message):
		return
	var stamp := channel - _Wire.FIRST_RESERVED
	_inbox.add_message(message, from, stamp, _Roster.changes_members(message))
	if _inbox.bytes > _MAX_INBOX_BYTES:
		_end(RoomletError.new("too_slow", "The multiplayer peer is not being polled."))


# Nothing can make good a lost RPC or spawn, and the engine would go on without a word.
func _on_events_lost() -> void:
	_inbox.add(_end.bind(RoomletError.new("gap", "Packets were lost while the link was down.")))


func _on_player_joined(player: RoomletPlayer) -> void:
	_inbox.add(_roster.add.bind(player.id), false)


func _on_player_left(player: RoomletPlayer, _code: String) -> void:
	_inbox.add(_roster.hand_over_held.bind(player.id), false, player.id)
	_inbox.add(_roster.remove.bind(player.id))


func _on_host_changed(id: int) -> void:
	_waited_ms = 0
	_inbox.add(_roster.follow.bind(id))


func _on_room_changed() -> void:
	_refusing = room.locked


func _on_left(cause: RoomletError) -> void:
	_inbox.add(_end.bind(cause))


func _on_met(id: int, again: bool, vouched: bool) -> void:
	if not error:
		_Api.announce(self, peer_id(id), again, vouched)
		if again:
			peer_reconnected.emit(peer_id(id))


func _on_parted(id: int, forgotten: bool) -> void:
	if not error:
		_Api.dismiss(self, peer_id(id), forgotten)


func _on_host_replaced(new_id: int) -> void:
	var old_id := _roster.host
	host_changing.emit()
	if error:
		return
	_roster.host = new_id
	_unique_id = peer_id(room.me)
	_Api.restart(self, new_id)
	_restarted.emit()
	host_changed.emit(old_id, new_id)


func _is_admitted(id: int) -> bool:
	return _Api.has_admitted(self, id)


func _end(cause: RoomletError) -> void:
	if error:
		return
	var had_server := _roster and _roster.connected and not _is_server()
	_leave(cause)
	if had_server:
		peer_disconnected.emit(1)


func _leave(cause: RoomletError) -> void:
	_error = cause
	_packets.clear()
	_inbox.clear()
	if room:
		room.leave()
	if _entry:
		_entry.close()
