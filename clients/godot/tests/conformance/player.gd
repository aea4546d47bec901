extends Node
# One of the puppet's players: makes its calls, and reports its signals.

const ENTERING := ["create", "join", "join_or_create", "quick_match", "return_to_room", "queue"]
# The addon gives these a zero or an empty string, where the protocol has null.
const NULLABLE := [
	"account",
	"account_name",
	"mode",
	"cell_size",
	"tick_rate",
	"started_at",
	"starts_at",
	"ends_at"
]

var client := RoomletClient.new()
var _number: int
var _players: Dictionary
var _outgoing: Array
# Each room that the game has been given.
var _rooms: Array[RoomletRoom] = []
var _party: RoomletParty
# Calls that wait to be made by a signal's handler.
var _reactions := []


func _init(number: int, players: Dictionary, outgoing: Array):
	_number = number
	_players = players
	_outgoing = outgoing
	_listen(client)


func receive(message: Dictionary):
	if "on" in message:
		_reactions.append(message)
	else:
		_answer(message)


func _answer(message: Dictionary):
	var room: RoomletRoom = _rooms[message.get("room", _rooms.size()) - 1] if _rooms else null
	var result = await _call(message["call"], message.args.map(_from_json), room)
	var field := "error" if result is RoomletError else "result"
	_outgoing.append({"id": message.id, field: _to_json(result)})


# Returns the result, or a RoomletError.
func _call(method: String, args: Array, room: RoomletRoom):
	var result
	match method:
		"connect":
			result = _entered(await _open(args[0], args[1], args[2]))
		"ping":
			pass
		"look":
			result = _look()
		"dismiss":
			client.close()
			_players.erase(_number)
			queue_free()
		"list":
			var page: RoomletPage = await client.callv("list", args)
			result = page.error if page.error else {rooms = page.rooms, next = page.next}
		"update", "close", "leave_queue":
			result = await client.callv(method, args)
		"create_party", "join_party", "restore_party":
			var error: RoomletError = await client.callv(method, args)
			result = error if error else _take_party()
		"leave_party":
			result = await client.party.leave()
		"remove_member":
			result = await client.party.remove(args[0])
		"rating", "board", "submit_score":
			var found = await client.hub.callv(method, args)
			result = found.error if found.error else found
		"save":
			result = await client.hub.save(args[0], args[1])
		"load", "load_document":
			var save: RoomletSave = await client.hub.callv(method, args)
			result = save.error if save.error else save.value
		"update_room":
			result = await room.update(args[0])
		_ when method in ENTERING:
			result = _entered(await client.callv(method, args))
		_:
			result = await room.callv(method, args)
	return result


func _open(address: String, options: Dictionary, how: Dictionary) -> RoomletError:
	options.merge({udp = how.udp, storage = null})
	if how.certificate:
		var certificate := X509Certificate.new()
		certificate.load_from_string(how.certificate)
		options.tls = TLSOptions.client(certificate, "127.0.0.1")
	var hub: RoomletHub = _players[how.login].client.hub if how.login else null
	return await client.open(hub if hub else address, options)


func _entered(error: RoomletError):
	if error:
		return error
	if client.room:
		_take(client.room)
	return client.room


func _take(room: RoomletRoom):
	_rooms.append(room)
	_listen(room)


func _take_party() -> RoomletParty:
	if client.party and client.party != _party:
		_listen(client.party, "party_")
	_party = client.party
	return _party


func _listen(emitter: Object, prefix := ""):
	for each in emitter.get_script().get_script_signal_list():
		var report := func(first = null, second = null, third = null):
			_report(prefix + each.name, [first, second, third].slice(0, each.args.size()))
		emitter.connect(each.name, report)


func _report(event: String, args: Array):
	match event:
		"teleported":
			_take(args[0])
			args = [client.room]
		"host_changed":
			args.append(client.room)
		"room_state_changed":
			args.append(client.room.position_of(args[0]))
	_outgoing.append({player = _number, event = event, args = _to_json(args)})
	var due := _reactions.filter(func(message): return message.on == event)
	_reactions = _reactions.filter(func(message): return message.on != event)
	for message in due:
		_answer(message)


func _look() -> Dictionary:
	return {
		name = client.name,
		account = client.account if client.account else null,
		rtt = client.rtt,
		now = client.now(),
		limits = client.limits,
		token = client.token if client.token else null,
		uses_udp = client.uses_udp(),
		room = client.room,
		party = client.party,
		wait = client.wait,
		active = _rooms.map(func(room): return room.active),
	}


# The only argument that is a list is a position.
func _from_json(value):
	if value is Dictionary and "base64" in value:
		return Marshalls.base64_to_raw(value.base64) if value.base64 else PackedByteArray()
	return Vector2(value[0], value[1]) if value is Array else value


func _to_json(value):
	if value is PackedByteArray:
		return {base64 = Marshalls.raw_to_base64(value) if value else ""}
	if value is Array:
		return Array(value).map(_to_json)
	if value is Object:
		value = _fields(value)
	if value is not Dictionary:
		return value
	var json := {}
	for key in value:
		json[key] = _to_json(value[key])
	return json


func _fields(object: Object) -> Dictionary:
	var fields := {}
	for property in object.get_property_list():
		var field: String = property.name
		if property.usage & PROPERTY_USAGE_SCRIPT_VARIABLE and not field.begins_with("_"):
			fields[field] = (
				object.get(field) if object.get(field) or field not in NULLABLE else null
			)
	fields.erase("spectator")
	fields.erase("error")
	if object is RoomletParty:
		fields.is_leader = object.is_leader()
	if (object is RoomletPartyMember or object is RoomletScore) and not object.name:
		fields.name = null
	if object is RoomletRoom:
		for field in ["client", "active", "result", "private_state", "team_state"]:
			fields.erase(field)
		fields.merge(_room_fields(object), true)
	return fields


func _room_fields(room: RoomletRoom) -> Dictionary:
	var positions := {}
	for key in room.state:
		if room.position_of(key) != null:
			positions[key] = room.position_of(key)
	return {
		nth = _rooms.find(room) + 1,
		is_host = room.is_host(),
		players = room.players.values(),
		spectators = room.spectators.values(),
		keys_in_view = room.keys_in_view.keys(),
		positions = positions,
	}
