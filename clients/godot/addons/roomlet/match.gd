class_name RoomletMatch
extends SubViewport
## One match of a [RoomletServer]. The mode's scene is its only child.
##
## It gives the scene physics worlds of its own, and a [MultiplayerAPI] in which it is peer 1.
## Groups and autoloads are shared by all the matches of a process.
## [codeblock]
## func _ready() -> void:
##     var served := RoomletMatch.of(self)
##     if served:
##         served.on_request("surrender", _on_surrender)
## [/codeblock]

## The server has been asked to stop. A match that never ends by itself, such as a queue, should
## end now. A match that has a process of its own does not get this.
signal stopping

signal _moves_finished

const _Channel := preload("internal/match_channel.gd")
const _FixedStep := preload("internal/fixed_step.gd")
const _Json := preload("internal/json.gd")
const _Options := preload("internal/options.gd")
const _Requests := preload("internal/match_requests.gd")
const _RoomRequests := preload("internal/requests.gd")
const _Ticker := preload("internal/ticker.gd")

const _MAX_REASON_BYTES := 256
# How long the end of a match waits for the answers that are being worked out.
const _LAST_ANSWERS_MS := 2000

## The room, of which the server is the dedicated host.
var room: RoomletRoom
## What the hub keeps for this game, or [code]null[/code] on a plain relay. After the match has
## ended, its scene is freed only once no call of this is waiting.
var hub: RoomletServerHub

var _requests: _Requests
var _judge: Variant
var _moves := 0
var _steps: Array[_FixedStep] = []
# Only on a relay that has no ticks.
var _ticker: _Ticker


func _init(its_room: RoomletRoom, its_hub: RoomletServerHub) -> void:
	room = its_room
	hub = its_hub
	name = room.code
	own_world_3d = true
	render_target_update_mode = UPDATE_DISABLED
	_requests = _Requests.new(room)
	room._match_channel.applicant_arrived.connect(_decide)


## The match that a node is in, or [code]null[/code], as in a player's copy of the scene.
static func of(node: Node) -> RoomletMatch:
	while node and node is not RoomletMatch:
		node = node.get_parent()
	return node as RoomletMatch


## Decides who enters. [param judge] gets a [RoomletPlayer], and may await. It returns
## [code]true[/code] to admit, or else the reason as a string. By default all are admitted, so call
## this in [method Node._ready], before any await. A script error in [param judge] refuses.
func on_applicant(judge: Callable) -> void:
	_judge = judge


## Answers a player's [method RoomletRoom.request]. [param handler] gets its data and the
## [RoomletPlayer], and may await. It returns the answer, which is JSON, or a [RoomletError] to
## refuse. A cheater can put anything in the data. A script error in [param handler] answers null.
func on_request(request_name: String, handler: Callable) -> void:
	_requests.handlers[request_name] = handler


## Calls [param listener] at the mode's [code]tick_rate[/code] until the match ends, just after what
## the players sent in that [signal RoomletRoom.tick] has arrived. It gets the length of a tick in
## seconds, a count from 1, and the number that the players have. Late ticks are made up at once,
## unless they are over 250 ms late. It runs in the frame that is nearest to the tick, and physics
## keeps its own rate. On a relay without ticks, the server ticks by itself.
func on_tick(listener: Callable) -> void:
	if not room.tick_rate:
		push_error('roomlet: on_tick needs a mode with a "tick_rate".')
		return
	if _steps.is_empty():
		room.tick.connect(_step)
	_steps.append(_FixedStep.new(room.tick_rate, listener))


## Keeps a seat for each of up to 128 accounts, in place of any that were kept before. They join by
## code, even if the match is locked or has started. The option is
## [code]hold_ms[/code], 30,000 by default.
func reserve(accounts: Array, options := {}) -> RoomletError:
	return await room._ask("reserve", options, "hold_ms", {"accounts": accounts})


## Opens an empty match on this match's relay, to [method move] players to. The answer's value is
## its code. The options are [code]properties[/code], and [code]private[/code], true by default.
func open_match(mode: String, options := {}) -> RoomletAnswer:
	var error := _Options.only(options, "private properties")
	if error or not room.active:
		return RoomletAnswer.new(null, error if error else _RoomRequests.outside())
	var fields := options.merged({"mode": mode, "private": true})
	var page := await room.client._route.connection.ask("op_open", fields)
	return (
		RoomletAnswer.new(null, page.error) if page.error else RoomletAnswer.new(page.rooms[0].code)
	)


## Moves a player to another room of this relay: [code]{code = "BCDFGH"}[/code] or
## [code]{name = "@lobby"}[/code]. If that room refuses, the player stays.
func move(id: int, to: Dictionary) -> RoomletError:
	_moves += 1
	var error := await room._ask("move", to, "code name", {"player": id})
	_moves -= 1
	if _moves == 0:
		_moves_finished.emit()
	return error


## Ends the match, and frees its scene. Each player and spectator gets [signal RoomletRoom.ended]
## with [param result], which is JSON.
func end(result: Variant = null) -> void:
	if not _requests.is_ending:
		_requests.is_ending = true
		# The request that ends a match is answered first.
		_end.call_deferred(result)


## Ends the match after an error. Its players get [code]match_failed[/code].
func fail() -> void:
	room._seat.ask("end", {"failed": true})


func _end(result: Variant) -> void:
	var until_ms := Time.get_ticks_msec() + _LAST_ANSWERS_MS
	while _requests.running > 0 and Time.get_ticks_msec() < until_ms:
		await get_tree().process_frame
	if _moves > 0:
		await _moves_finished
	var error := _Options.only({"value": result}, "value")
	if not error:
		error = room._match_channel.send(_Channel.RESULT, {"result": result})
	if error and room.active:
		push_error("roomlet: the match's result was not sent: ", error)
	room._seat.ask("end", {"failed": error != null})


# An older relay ignores the mode's rate, and the server then ticks by itself.
func _ensure_ticks(rate: Variant) -> void:
	if rate and not room.tick_rate:
		room.tick_rate = rate
		_ticker = _Ticker.new(room, 0)


func _step(number: int) -> void:
	for step: _FixedStep in _steps:
		step.run_until(number, _is_ending)


func _is_ending() -> bool:
	return _requests.is_ending


func _note_stopping() -> void:
	room.started.connect(_hide)
	if room.status == "started":
		_hide()
	stopping.emit()


# A match that can be joined for ever would keep its server from stopping.
func _hide() -> void:
	room.update({"private": true})


# Only `true` admits, since a script error in the judge returns null.
func _decide(notice: Dictionary) -> void:
	var applicant := RoomletPlayer.new()
	_Json.fill(applicant, notice.merged({"id": 0}, true))
	var verdict: Variant = true if _judge == null else await _judge.call(applicant)
	if _requests.is_ending:
		return
	var fields := {"applicant": notice.id}
	if verdict is String:
		var reason: String = verdict.left(_MAX_REASON_BYTES)
		while reason.to_utf8_buffer().size() > _MAX_REASON_BYTES:
			reason = reason.left(-1)
		fields.reason = reason
	room._seat.ask("admit" if verdict is bool and verdict else "refuse", fields)
