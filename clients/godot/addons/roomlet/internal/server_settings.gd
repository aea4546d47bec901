extends RefCounted
# The options of RoomletServer.serve, checked.

const _Options := preload("options.gd")

const HELLO := "ticket game version hold_ms tls udp"
const ROOM := "max_players max_spectators join_after_start host_only cell_size tick_rate"
const MODE := "scene server_only " + ROOM
const HOLD_MS := 5000

# What is wrong with them, or null.
var error: RoomletError
# The options of each of the server's connections.
var hello := {"name": "server", "hold_ms": HOLD_MS, "device": "server"}
var modes := {}
var max_matches := 100
var has_process_per_match := false
var program := OS.get_executable_path()


func _init(options: Dictionary) -> void:
	error = _Options.only(options, HELLO + " modes max_matches process_per_match program")
	if not error:
		error = _check(options)
	if error:
		return
	for option: String in HELLO.split(" "):
		if options.get(option) != null:
			hello[option] = options[option]
	hello.ticket = hello.ticket.strip_edges()
	for mode: Variant in options.modes:
		modes[str(mode)] = options.modes[mode]
	max_matches = options.get("max_matches", max_matches)
	has_process_per_match = options.get("process_per_match", false)
	program = str(options.get("program", program))


static func _check(options: Dictionary) -> RoomletError:
	var most: Variant = options.get("max_matches", 1)
	if options.get("ticket") is not String or not options.ticket:
		return _lacks("ticket", "an operator's ticket, from `roomlet[-hub] ticket --operator`")
	if most is not int or most < 1:
		return _lacks("max_matches", "an int of at least 1")
	if options.get("modes") is not Dictionary or not options.modes:
		return _lacks("modes", "a dictionary of at least one mode")
	for mode: Variant in options.modes.values():
		if mode is not Dictionary or mode.get("scene") is not PackedScene:
			return _lacks("scene", "a PackedScene, in each mode")
		var stray := _Options.only(mode as Dictionary, MODE)
		if stray:
			return stray
	return null


static func _lacks(field: String, what: String) -> RoomletError:
	return RoomletError.new("bad_field", '"%s" needs %s.' % [field, what], field)
