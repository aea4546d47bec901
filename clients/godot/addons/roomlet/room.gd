class_name RoomletRoom
extends RoomletRoomInfo
## A room that you are in. Get it from [member RoomletClient.room].
##
## Its fields follow the relay's. Connect its signals before you await anything else, and they
## miss nothing: the State that is already there is emitted too. Players who are already there get
## no [signal player_joined].
## [br][br]
## Bytes are the game's own business: see [method @GlobalScope.var_to_bytes]. Channels and State
## keys are 0 to 61,439.

# The mirror emits these.
@warning_ignore_start("unused_signal")
## An event arrived. [param from] is 1 for a dedicated host or the relay's Rules.
signal event_received(bytes: PackedByteArray, from: int, channel: int)
## The time to send periodic updates, in a room with a [member RoomletRoomInfo.tick_rate]. What the
## handlers send leaves at once, and reaches the relay together with the other players'. All get the
## same [param number] for a tick. It only rises, and skips the ticks that no frame was near.
## [br][br]
## A tick runs after the frame's physics and before its [method Node._process], so a node that moves
## there is sent as the last frame left it. It needs a [SceneTree]. A player's tick comes half a
## round trip early. A dedicated host's comes 10 ms after the players' messages are due, or half a
## tick if that is less. A message that misses its tick is there for the next.
signal tick(number: int)
## A player wrote a key of their State.
signal state_changed(key: int, bytes: PackedByteArray, from: int)
## A player deleted a key of their State.
signal state_deleted(key: int, from: int)
## The host wrote a key of the room's State.
signal room_state_changed(key: int, bytes: PackedByteArray)
## The host deleted a key of the room's State.
signal room_state_deleted(key: int)
## The host wrote a key of private State. [param to] is a player's id or [code]{team = n}[/code].
signal private_state_changed(key: int, bytes: PackedByteArray, to: Variant)
## The host deleted a key of private State, or you have left the team that it is for.
signal private_state_deleted(key: int, to: Variant)
## A player came into view, in a room with a grid. Their State follows.
signal player_entered_view(player: RoomletPlayer)
## A player went out of view. Their State and position are forgotten.
signal player_exited_view(player: RoomletPlayer)
## A placed key of the room's State came into view. Its value follows, unless you are the host.
signal key_entered_view(key: int)
## A placed key went out of view, or is being deleted. It is forgotten, unless you are the host.
signal key_exited_view(key: int)
## Another player came in.
signal player_joined(player: RoomletPlayer)
## A player's name, team, ready flag or properties changed.
signal player_changed(player: RoomletPlayer)
## A player dropped, and their seat is held.
signal player_away(player: RoomletPlayer)
## A player who had dropped resumed.
signal player_back(player: RoomletPlayer)
## Another player is gone, for the reason [param code].
signal player_left(player: RoomletPlayer, code: String)
## Someone came in to watch.
signal spectator_joined(spectator: RoomletPlayer)
## A spectator is gone, for the reason [param code].
signal spectator_left(spectator: RoomletPlayer, code: String)
## What you sent to the dedicated host lately may never have reached it.
signal host_lost
## The match's server has ended it, with this JSON result. [signal left] follows.
signal ended(result: Variant)
## Another player, or you, became the host.
signal host_changed(id: int)
## The room's settings changed.
signal changed
## The host started the match.
signal started
## The host finished the match. Nobody is ready.
signal finished
## You are out: [code]left[/code], [code]kicked[/code], [code]host_left[/code],
## [code]teleported[/code], or whatever closed the connection.
signal left(error: RoomletError)
## The relay refused an event or State of yours. With nothing connected, this is logged.
signal refused(error: RoomletError)
@warning_ignore_restore("unused_signal")

const _MatchChannel := preload("internal/match_channel.gd")
const _Options := preload("internal/options.gd")
const _PrivateState := preload("internal/private_state.gd")
const _Seat := preload("internal/seat.gd")
const _Wire := preload("internal/wire.gd")

## Your id. A dedicated host has 1, and is not among the [member players].
var me: int
## The host's id.
var host: int
## Everyone by id, you too, longest-present first.
var players: Dictionary[int, RoomletPlayer] = {}
## Those who only watch, by id. They are not among the [member players].
var spectators: Dictionary[int, RoomletPlayer] = {}
## What the match's server ended it with, or [code]null[/code].
var result: Variant
## The room's State, by key.
var state: Dictionary[int, PackedByteArray] = {}
## The keys that the host has written for you alone.
var private_state: Dictionary[int, PackedByteArray]:
	get:
		return private_state_of(me)
## The keys that the host has written for your team.
var team_state: Dictionary[int, PackedByteArray]:
	get:
		return private_state_of({"team": _member(me).team if _member(me) else -1})
## The set of placed keys that the grid has in your view. A host has the others too.
var keys_in_view: Dictionary[int, bool] = {}
## The [Vector2] at which the game should put you, after [method RoomletClient.return_to_room] or
## when a hub has moved this world. Otherwise, or if you had given none, [code]null[/code].
var return_position: Variant
## Whether you are in the room and not leaving, and so can send.
var active: bool:
	get:
		return _seat.is_active()
## The connection, or [code]null[/code] once you are out.
var client: RoomletClient:
	get:
		return _seat.client

var _seat: _Seat
var _match_channel: _MatchChannel
var _private_state := _PrivateState.new()
var _positions: Dictionary[int, Vector2] = {}


func _init(seat: _Seat) -> void:
	_seat = seat
	_match_channel = _MatchChannel.new(seat)


## Whether you are the host.
func is_host() -> bool:
	return host == me


## Whether you only watch.
func is_spectator() -> bool:
	return me in spectators


## The [Vector2] at which a key of [member state] is placed, or [code]null[/code].
func position_of(key: int) -> Variant:
	return _positions.get(key)


## Sends an event. The options:
## [br]- [code]to[/code]: [code]"others"[/code] (the default), [code]"all"[/code],
## [code]"host"[/code], an id, [code]{except = id}[/code], [code]{team = number}[/code], or
## [code]"near"[/code] or [code]{near = id}[/code] for those who have you or that player in view.
## [br]- [code]channel[/code]: a number to tell the game's messages apart, 0 by default.
## [br]- [code]reliable[/code]: if [code]false[/code], the event may be dropped.
func send(bytes: PackedByteArray, options := {}) -> RoomletError:
	var channel: Variant = options.get("channel", 0)
	var to := _Options.audience(options.get("to", "others"))
	var error := _Options.only(options, "to channel reliable")
	if not error:
		error = _check_acting("channel", channel)
	if not error and to.is_empty():
		var message := (
			'"to" must be "others", "all", "host", "near", an id, '
			+ "{except = id}, {team = n} or {near = id}."
		)
		error = RoomletError.new("bad_field", message, "to")
	if not error:
		var kind := _Wire.Kind.EVENT if options.get("reliable", true) else _Wire.Kind.UNRELIABLE
		if kind == _Wire.Kind.EVENT:
			_seat.sending.emit()
		error = _seat.send(_Wire.encode(kind, to[0], channel, to[1], bytes))
	return _logged(error)


## Asks the match's server, and returns its answer, or an error if the match ends first.
## [param data] is JSON. The option is [code]timeout_ms[/code], 60,000 by default.
func request(request_name: String, data := {}, options := {}) -> RoomletAnswer:
	var error := _Options.only(options.merged({"value": data}), "timeout_ms value")
	if not error and is_spectator():
		error = RoomletError.new("spectating", "A spectator cannot do this.")
	if not error and not mode:
		error = RoomletError.new("not_a_match", "Only a match that a server runs takes requests.")
	if error:
		return RoomletAnswer.new(null, error)
	var timeout_ms: float = options.get("timeout_ms", _MatchChannel.TIMEOUT_MS)
	return await _match_channel.request(request_name, data, timeout_ms)


## Writes a key of your State. Your own copy changes at once, with no signal. With a [Vector2] as
## [param position], you move there. Give it with one key only: keys can arrive in any order.
func set_state(key: int, bytes: PackedByteArray, position: Variant = null) -> RoomletError:
	return _write(false, key, bytes, position)


## Deletes a key of your State.
func delete_state(key: int) -> RoomletError:
	return _write(false, key, null, null)


## Writes a key of the room's State, which outlives the host. Host only. With a [Vector2] as
## [param position], the key is placed there.
func set_room_state(key: int, bytes: PackedByteArray, position: Variant = null) -> RoomletError:
	return _write(true, key, bytes, position)


## Deletes a key of the room's State. Host only.
func delete_room_state(key: int) -> RoomletError:
	return _write(true, key, null, null)


## The private State of a player's id or of [code]{team = number}[/code]. Only the host has it all.
func private_state_of(to: Variant) -> Dictionary[int, PackedByteArray]:
	return _private_state.keys_of(self, _PrivateState.recipient_of(to))


## Writes a key that only one player or one team gets. [param to] is a player's id, or
## [code]{team = number}[/code], whose keys are 0 to 255. Only the host of a guarded room may.
func set_private_state(to: Variant, key: int, bytes: PackedByteArray) -> RoomletError:
	return _write_private(_Wire.Kind.STATE, to, key, bytes)


## Deletes a key of private State.
func delete_private_state(to: Variant, key: int) -> RoomletError:
	return _write_private(_Wire.Kind.DELETE, to, key, PackedByteArray())


## Changes your [code]name[/code], [code]team[/code], [code]ready[/code] or
## [code]properties[/code]. The host may give another player's [param id].
func update_player(changes: Dictionary, id := 0) -> RoomletError:
	var player := {"player": id} if id else {}
	return await _ask("update_player", changes, "name team ready properties", player)


## Changes the room's [code]private[/code], [code]password[/code], [code]locked[/code],
## [code]join_after_start[/code] or [code]properties[/code]. Host only.
func update(changes: Dictionary) -> RoomletError:
	return await _ask("update_room", changes, "private password locked join_after_start properties")


## Starts the match, if everyone is ready. Host only. A match server need not wait for that.
func start() -> RoomletError:
	return await _seat.ask("start")


## Goes back to waiting. Host only.
func finish() -> RoomletError:
	return await _seat.ask("finish")


## Puts a player out. Host only. The options are [code]reason[/code], which the player gets as the
## error's message, and [code]bar[/code] and [code]bar_address[/code], which keep their account and
## device, or their IP address, out for the life of the room.
func kick(id: int, options := {}) -> RoomletError:
	return await _ask("kick", options, "reason bar bar_address", {"player": id})


## Makes another player the host. Host only.
func hand_over(id: int) -> RoomletError:
	return await _seat.ask("hand_over", {"player": id})


## Leaves, unless you are out already. The client can then join another room.
func leave() -> void:
	if active:
		await _seat.ask("leave")
	elif client:
		await _seat.leave_answered


func _ask(type: String, options: Dictionary, names: String, fields := {}) -> RoomletError:
	var error := _logged(_Options.only(options, names))
	return error if error else await _seat.ask(type, options.merged(fields))


func _member(id: int) -> RoomletPlayer:
	return players.get(id, spectators.get(id))


func _member_ids() -> Array:
	return players.keys() + spectators.keys()


func _check_acting(field: String, number: Variant) -> RoomletError:
	if is_spectator():
		return RoomletError.new("spectating", "A spectator cannot do this.")
	return _Options.number(field, number)


func _write(of_room: bool, key: int, bytes: Variant, position: Variant) -> RoomletError:
	var owner := _Wire.HOST if of_room else me
	var error := _check_acting("key", key)
	if not error:
		error = _Options.position(position, cell_size)
	if not error and of_room and active and not is_host():
		error = RoomletError.new("not_host", "Only the host may write the room's State.")
	if not error and not of_room and me == _Wire.HOST:
		error = RoomletError.new("not_a_player", "A dedicated host has only the room's State.")
	if not error:
		error = _seat.write(state if of_room else players[me].state, owner, key, bytes, position)
	if not error:
		_place(owner, key, position)
	return _logged(error)


func _write_private(kind: int, to: Variant, key: int, bytes: PackedByteArray) -> RoomletError:
	var recipient := _PrivateState.recipient_of(to)
	var error := _Options.number("key", key)
	if not error and active:
		error = _check_private(recipient, key)
	if not error:
		error = _seat.send(_Wire.encode(kind, recipient.x, key, recipient.y, bytes))
	if not error and kind == _Wire.Kind.STATE:
		private_state_of(to)[key] = bytes.duplicate()
	elif not error:
		private_state_of(to).erase(key)
	return _logged(error)


func _check_private(recipient: Vector2i, key: int) -> RoomletError:
	if not recipient:
		return RoomletError.new("bad_field", '"to" must be a player\'s id, or {team = n}.', "to")
	if recipient.x == _Wire.FOR_TEAM and key > 255:
		return RoomletError.new("bad_field", "A team's keys are 0 to 255.", "key")
	if not is_host():
		return RoomletError.new("not_host", "Only the host may write private State.")
	if not guarded:
		return RoomletError.new("not_guarded", "Only a guarded room has private State.")
	if recipient.x == _Wire.FOR_PLAYER and not _member(recipient.y):
		return RoomletError.new("player_not_found", "There is no such player in the room.")
	return null


# A key was written or deleted. That takes a room's key from its place, but not a player.
func _place(owner: int, key: int, position: Variant) -> void:
	if position is Vector2i:
		position = Vector2(position as Vector2i)
	if owner != _Wire.HOST:
		if position != null:
			players[owner].position = position
	elif position == null:
		_positions.erase(key)
	elif key < _Wire.FIRST_RESERVED:
		_positions[key] = position


# Few games check what a send returns. A frame or two of sending after the end is no mistake.
func _logged(error: RoomletError) -> RoomletError:
	if error and error.code != "not_in_room":
		push_error("roomlet: ", error)
	return error
