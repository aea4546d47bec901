extends RefCounted
# Who connects, and how: all that a client's connections have in common.

const _Address := preload("address.gd")
const _BadAddress := preload("bad_link/bad_address.gd")
const _Conditions := preload("bad_link/conditions.gd")
const _Device := preload("device.gd")
const _Options := preload("options.gd")
const _Traffic := preload("traffic.gd")

var client: RoomletClient:
	get:
		return _client.get_ref()
var name: String:
	get:
		return str(hello.get("name", "")).strip_edges()
var hello := {}
var timeout_ms: int
var traffic: _Traffic
var _tls: TLSOptions
# Null without the option `bad_link`.
var _conditions: _Conditions
# Weak, so that a client ends when the game lets go of it.
var _client: WeakRef


func _init(its_client: RoomletClient, options: Dictionary) -> void:
	_client = weakref(its_client)
	traffic = its_client._traffic
	timeout_ms = options.get("timeout_ms", _Options.TIMEOUT_MS)
	_tls = options.get("tls")
	if options.get("bad_link"):
		_conditions = _Conditions.new(options.bad_link as Dictionary)
	for field: String in ["game", "version", "name", "properties", "device", "udp"]:
		if options.get(field) != null:
			hello[field] = options[field]
	hello.privateState = true
	if options.get("allow_gaps"):
		hello.allowGaps = true
	if options.get("hold_ms") != null:
		hello.holdMs = options.hold_ms
	hello = hello.duplicate(true)
	if "device" not in hello:
		hello.device = _Device.id()


func relay_at(typed: String) -> _Address:
	return _BadAddress.new(typed, _tls, _conditions) if _conditions else _Address.new(typed, _tls)


# As the relay applies an update_player.
func update(changes: Dictionary) -> void:
	if changes.get("name") != null:
		hello.name = changes.name
	if changes.get("properties") is Dictionary:
		var properties: Dictionary = changes.properties.duplicate(true)
		if hello.get("properties") is Dictionary:
			properties.merge(hello.properties as Dictionary)
		for key: Variant in properties.keys():
			if properties[key] == null:
				properties.erase(key)
		hello.properties = properties


# What changes in a room lasts beyond it.
func remember(room: RoomletRoom) -> void:
	if room and room.me in room.players:
		hello.name = room.players[room.me].name
		hello.properties = room.players[room.me].properties.duplicate(true)
