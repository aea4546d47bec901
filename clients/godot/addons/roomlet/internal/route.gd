extends RefCounted
# How a RoomletClient gets to rooms: here straight to one relay, and in hub_route.gd through a hub.

# These are the client's.
@warning_ignore_start("unused_signal")
signal reconnecting
signal reconnected
signal gap
signal closed(error: RoomletError)
signal announcement(text: String)
signal stopping(stops_at: int)
signal teleported(new_room: RoomletRoom)
signal wait_changed(wait: RoomletWait)
signal follow_failed(error: RoomletError)
@warning_ignore_restore("unused_signal")

const _Caller := preload("caller.gd")
const _Connection := preload("connection.gd")
const _Signals := preload("signals.gd")

const SIGNALS := "reconnecting reconnected gap closed announcement stopping teleported"
const HUB_SIGNALS := "wait_changed follow_failed"
const NO_RELAY: Array[String] = ["connect_failed", "connect_timeout", "bad_frame"]

var caller: _Caller
# The latest, which may have ended.
var connection: _Connection
var hub: RoomletHub


func _init(its_caller: _Caller) -> void:
	caller = its_caller


func open(address: Variant, options: Dictionary) -> RoomletError:
	var relay := caller.relay_at(str(address))
	if relay.error:
		return relay.error
	var secrets := {}
	for secret: String in ["token", "ticket"]:
		var value: Variant = options.get(secret)
		if value is String:
			value = value.strip_edges()
		if value:
			secrets[secret] = value
	connection = _Connection.new(relay, caller)
	_Signals.forward(connection, self, SIGNALS)
	var error := await connection.open(secrets)
	if error and error.code in NO_RELAY:
		error.message += " If that is a hub, its address starts with http:// or https://."
	return error


# From the call of open() to the end.
func is_running() -> bool:
	return connection and connection.running


func is_open() -> bool:
	return connection and connection.is_open()


func room() -> RoomletRoom:
	return connection.room if connection else null


func account() -> String:
	return connection.session.account if connection else ""


func token() -> String:
	return connection.session.token if connection else ""


func enter(type: String, options: Dictionary) -> RoomletError:
	if type == "return":
		return RoomletError.new("room_not_found", "Only a hub knows where a player last was.")
	return await connection.enter(type, options)


func list(options: Dictionary) -> RoomletPage:
	return await connection.ask("list", options)


func update(changes: Dictionary) -> RoomletError:
	var page := await connection.ask("update_player", changes)
	if not page.error:
		caller.update(changes)
	return page.error


func close() -> void:
	if connection:
		connection.close()


func poll() -> void:
	if connection:
		connection.poll()


func stop_waiting() -> void:
	if connection:
		connection.stop_waiting()


func exit() -> void:
	if connection:
		connection.exit()
