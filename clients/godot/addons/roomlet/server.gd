class_name RoomletServer
extends Node
## Runs a game's matches, with a scene for each mode, on a relay or on all the relays of a hub.
##
## It connects outwards, and needs no open port. Each match's scene is peer 1 of a multiplayer of
## its own, so RPCs, spawners and synchronizers work as usual. See [RoomletMatch].
## [codeblock]
## extends RoomletServer
##
## func _ready() -> void:
##     var modes := {duel = {scene = preload("res://duel.tscn"), max_players = 2}}
##     var ticket := OS.get_environment("ROOMLET_TICKET")
##     var error := await serve("localhost", {game = "tag", ticket = ticket, modes = modes})
## [/codeblock]

## A relay or the hub cannot be reached, or a match could not be opened. With nothing connected,
## this is logged. The server goes on trying, unless its ticket is the cause.
signal failed(error: RoomletError)
## It takes no more matches, and its last one is over.
signal stopped

const _Address := preload("internal/address.gd")
const _HubApi := preload("internal/hub_api.gd")
const _Life := preload("internal/life.gd")
const _Links := preload("internal/relay_links.gd")
const _Process := preload("internal/match_process.gd")
const _Settings := preload("internal/server_settings.gd")

const _REFRESH_MS := 1000

## What the hub keeps for this game, or [code]null[/code] on a plain relay.
var hub: RoomletServerHub
## How many matches it runs now, in this process or in others.
var match_count: int:
	get:
		return _urls.size()

var _settings: _Settings
var _links: _Links
# Each match's relay, by the match's code.
var _urls: Dictionary[String, String] = {}
# The order of each match that has a process, by the process's id.
var _processes: Dictionary[int, Dictionary] = {}
var _refresh_at_ms := 0
var _is_stopping := false


func _notification(what: int) -> void:
	# This is not _process, which a game's own server script may have too.
	if what == NOTIFICATION_INTERNAL_PROCESS:
		_tend()


## Connects, and returns once players can ask for its modes. [param address] is as for
## [method RoomletClient.open]. The options:
## [br]- [code]ticket[/code] (required): an operator's.
## [br]- [code]game[/code] (required), [code]version[/code], [code]tls[/code] and
## [code]udp[/code]: as for [method RoomletClient.open].
## [br]- [code]modes[/code] (required): by name, a dictionary of [code]scene[/code] (required),
## [code]max_players[/code] (8), [code]max_spectators[/code] (0), [code]join_after_start[/code]
## (false), [code]host_only[/code] (true), [code]server_only[/code] (false),
## [code]cell_size[/code] and [code]tick_rate[/code].
## [br]- [code]max_matches[/code]: how many it runs at once, 100 by default.
## [br]- [code]process_per_match[/code]: [code]true[/code] starts this program again for each
## match. There, this method runs that one match, and the process quits when it is over.
## [br]- [code]program[/code]: what to start, if a script must start Godot.
## [br]- [code]hold_ms[/code]: its matches end when it has been away or frozen for so long, 5,000 by
## default. Keep it above the time that a match's scene takes to load.
func serve(address: String, options: Dictionary) -> RoomletError:
	if _settings:
		return RoomletError.new("already_open", "The server is serving already.")
	var settings := _Settings.new(options)
	if settings.error:
		return settings.error
	_settings = settings
	if _Address.is_hub(address):
		var how := {"game": options.get("game"), "tls": options.get("tls"), "storage": null}
		hub = RoomletServerHub.new(_HubApi.new(address, how))
		hub._api.token = settings.hello.ticket
	var order := _Process.own_order()
	var error: RoomletError
	if order:
		stopped.connect(get_tree().quit, CONNECT_DEFERRED)
		_is_stopping = true
		error = await _host(order)
	else:
		error = await _link(address)
	return error


## Takes no more matches, and returns when those that it has are over.
func stop() -> void:
	if _links and not _is_stopping:
		_is_stopping = true
		_links.retire()
		for child: Node in get_children():
			if child is RoomletMatch:
				child._note_stopping()
		_finish.call_deferred("")
		await stopped
	elif _urls:
		await stopped


func _link(address: String) -> RoomletError:
	_links = _Links.new(address, _settings, hub._api if hub else null)
	_links.match_given.connect(_on_match_given)
	_links.failed.connect(_report)
	var error: RoomletError = await _Life.hold(_links, _links.open)
	if error:
		_settings = null
		_links = null
	set_process_internal(not error)
	return error


func _tend() -> void:
	for process: int in _processes.keys():
		if not OS.is_process_running(process):
			_on_process_ended(process)
	if Time.get_ticks_msec() >= _refresh_at_ms:
		_refresh_at_ms = Time.get_ticks_msec() + _REFRESH_MS
		_Life.hold(_links, _links.refresh)


func _on_match_given(order: Dictionary) -> void:
	if _is_stopping or _links.is_full():
		_links.decline(order)
		return
	var error := _start_process(order) if _settings.has_process_per_match else await _host(order)
	# Its player may have given up already.
	if error and error.code not in ["room_not_found", "quit"]:
		_links.decline(order)
		_report(error)


func _start_process(order: Dictionary) -> RoomletError:
	var process := _Process.start(_settings.program, order)
	if process < 0:
		return RoomletError.new("match_failed", "The match's process could not be started.")
	_processes[process] = order
	_count(order)
	return null


func _on_process_ended(process: int) -> void:
	var order := _processes[process]
	var status := OS.get_process_exit_code(process)
	_processes.erase(process)
	if status != 0:
		_links.decline(order)
		var message := "The process of the match %s ended with status %d." % [order.code, status]
		_report(RoomletError.new("match_failed", message))
	_finish(order.code as String)


func _host(order: Dictionary) -> RoomletError:
	_count(order)
	var client := RoomletClient.new()
	var error := await client.open(order.url, _settings.hello)
	if not error:
		error = await client._route.enter("op_host_match", {"code": order.code})
	if error:
		client.close()
		_finish(order.code as String)
		return error
	var served := RoomletMatch.new(client.room, RoomletServerHub.new(hub._api) if hub else null)
	served._ensure_ticks(_settings.modes[order.mode].get("tick_rate"))
	add_child(served)
	get_tree().set_multiplayer(SceneMultiplayer.new(), served.get_path())
	served.multiplayer.multiplayer_peer = RoomletPeer.new(client.room)
	client.room.left.connect(_on_left.bind(served, client).unbind(1))
	served.add_child(_settings.modes[order.mode].scene.instantiate() as Node)
	if _is_stopping and _links:
		served._note_stopping()
	return null


# The scene runs no more frames, but lasts until its own handlers of `left` have run.
func _on_left(served: RoomletMatch, client: RoomletClient) -> void:
	served.process_mode = PROCESS_MODE_DISABLED
	_close.call_deferred(served, client)


func _close(served: RoomletMatch, client: RoomletClient) -> void:
	# This does not await, which would leak if the game quit meanwhile.
	if served.hub and served.hub._waiting > 0:
		served.hub._answered.connect(
			_close.bind(served, client), CONNECT_DEFERRED | CONNECT_ONE_SHOT
		)
		return
	if not is_inside_tree():
		return
	var path := served.get_path()
	var code := served.room.code
	served.free()
	get_tree().set_multiplayer(null, path)
	client.close()
	_finish(code)


func _count(order: Dictionary) -> void:
	_urls[order.code] = order.url
	if _links:
		_links.set_matches(_urls.values())


func _finish(code: String) -> void:
	_urls.erase(code)
	if _links:
		_links.set_matches(_urls.values())
	if _is_stopping and not _urls:
		stopped.emit()


func _report(error: RoomletError) -> void:
	if failed.get_connections().is_empty():
		push_error("roomlet: ", error)
	failed.emit(error)
	if error.code in _Links.BAD_TICKET:
		stop()
