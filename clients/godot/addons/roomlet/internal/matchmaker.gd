extends RefCounted
# A player's party and wait. While there is either, it keeps asking the hub for the status.

signal wait_changed(wait: RoomletWait)
# Once for each summons, except one that ends this client's own wait.
signal summoned(cause: String, code: String)
# A request has failed, which may be the end of the client too.
signal failed(error: RoomletError)

const _Answer := preload("answer.gd")
const _HttpCall := preload("http_call.gd")
const _HubApi := preload("hub_api.gd")
const _HubRooms := preload("hub_rooms.gd")
const _Json := preload("json.gd")
const _Life := preload("life.gd")
const _Signals := preload("signals.gd")
const _Wire := preload("wire.gd")

# How long the hub holds a request for the status.
const HOLD_MS := 15_000
# For a pause of half a second.
const RETRY_ATTEMPT := 2


# A wait that this client began.
class _OwnWait:
	signal ended

	var id := _HubApi.new_id()
	var wish: Dictionary
	# Whether the hub had it, when it last said.
	var is_placed := false
	var is_joining := false
	var error: RoomletError


var party: RoomletParty
var wait: RoomletWait
var _api: _HubApi
var _rooms: _HubRooms
var _own: _OwnWait
# What the last status had.
var _known := {"stamp": "", "summons": "", "party": {}, "wait": []}
# The path of each request that may change the status, until it is answered.
var _changing: Array[String] = []
var _changes_begun := 0
var _is_watching := false
var _held_call: _HttpCall


func _init(api: _HubApi, rooms: _HubRooms) -> void:
	_api = api
	_rooms = rooms


static func cancelled() -> RoomletError:
	return RoomletError.new("queue_cancelled", "You left the queue.")


# Makes a request whose answer is the status.
func change(path: String, fields := {}) -> RoomletError:
	return await _Life.hold(self, _change.bind(path, fields))


# Returns null once the hub has a summons for it.
func wait_for_match(wish: Dictionary) -> RoomletError:
	var own := _OwnWait.new()
	own.wish = wish.merged({"wait_id": own.id})
	_own = own
	_Life.hold(self, _join.bind(own))
	if _own == own:
		await own.ended
	return own.error


func leave_queue() -> RoomletError:
	# The game may queue again as soon as it is told, and that request must come after this one.
	var request := _rooms.start(change.bind("/queue/leave"))
	_end_wait(_own, cancelled())
	var error: RoomletError = await _rooms.result_of(request)
	return _rooms.stopped if _rooms.stopped else error


# Leaves the party and the queue, after any request that is on its way. Nothing waits for this.
func say_goodbye() -> void:
	if _own:
		_api.ask_in_turn("POST /queue/leave", _rooms.title, "", _outlast_game)
	if party or "/party/create" in _changing or "/party/join" in _changing:
		_api.ask_in_turn("POST /party/leave", _rooms.title, "", _outlast_game)


func forget(cause: RoomletError) -> void:
	_Life.keep(self)
	if is_instance_valid(_held_call):
		_held_call.cancel()
	_set_party({})
	_set_wait({})
	_end_wait(_own, cause)


# The game's nodes may be gone by now, so only a function that awaits is told.
func exit() -> void:
	_Signals.disconnect_all(self)
	if party:
		_Signals.disconnect_all(party)
	forget(_Life.quitting())


func _change(path: String, fields: Dictionary) -> RoomletError:
	_changes_begun += 1
	_changing.append(path)
	var answer := await _ask(_api.ask_in_turn.bind("POST " + path, _body(fields), "stamp"))
	_changing.erase(path)
	if not answer.error:
		_apply(answer.json, fields.get("wait_id"))
	_Life.hold(self, _watch)
	return answer.error


# The hub takes the same request twice as once.
func _join(own: _OwnWait) -> void:
	own.is_joining = true
	var until_ms := Time.get_ticks_msec() + _HubApi.OUTAGE_MS
	var attempt := 0
	while _own == own and not own.is_placed and not _rooms.stopped:
		var error := await _change("/queue/join", own.wish)
		if error and (error.code not in _HubApi.PASSING or Time.get_ticks_msec() > until_ms):
			_end_wait(own, error)
		elif _own == own and not own.is_placed:
			await _rooms.pause(attempt)
			attempt += 1
	own.is_joining = false
	_Life.hold(self, _watch)


# It stops for a change, whose end starts it again.
func _watch() -> void:
	if _is_watching:
		return
	_is_watching = true
	var until_ms := 0
	while not _rooms.stopped and not _changing and (party or (_own and not _own.is_joining)):
		var error := await _ask_for_news()
		if not error:
			until_ms = 0
		elif _rooms.stopped:
			break
		elif error.code == "quit":
			exit()
		elif error.code not in _HubApi.PASSING:
			forget(error)
		else:
			until_ms = until_ms if until_ms else Time.get_ticks_msec() + _HubApi.OUTAGE_MS
			if Time.get_ticks_msec() > until_ms:
				_set_wait({})
				_end_wait(_own, error)
			# With no stamp the hub answers at once, which shows that it is back.
			_known.stamp = ""
			await _rooms.pause(RETRY_ATTEMPT)
	_is_watching = false


func _ask_for_news() -> RoomletError:
	var begun := _changes_begun
	var fields := {"stamp": _known.stamp}
	if _own:
		fields.wait_id = _own.id
	var answer := await _ask(
		_api.ask.bind("POST /matchmaking/status", _body(fields), "stamp", _hold)
	)
	# The answer to a change that began meanwhile may be newer.
	if not answer.error and begun == _changes_begun:
		_apply(answer.json, fields.get("wait_id"))
	return answer.error


# This is static, since the request may get its turn after the client is gone.
static func _outlast_game(request: _HttpCall) -> void:
	request.outlasts_game = true


func _hold(request: _HttpCall) -> void:
	request.timeout_ms += HOLD_MS
	_held_call = request


func _body(fields: Dictionary) -> Dictionary:
	return fields.merged(_rooms.title)


func _ask(request: Callable) -> _Answer:
	var answer: _Answer = await _rooms.unless_stopped(request)
	if _rooms.stopped:
		return _Answer.new(_rooms.stopped)
	if answer.error:
		failed.emit(answer.error)
	return answer


# `asked_id` is the wait that the request named. Any signal's handler here may close the client.
func _apply(status: Dictionary, asked_id: Variant) -> void:
	var own := _own
	var report := _part(status, "wait")
	var is_placed: bool = own and report.get("id") == own.id
	_known.stamp = status.stamp
	_set_party(_part(status, "party"))
	# Any other wait is that of another device, and nothing here would hear of its end.
	_set_wait(report if party or (is_placed and _own == own) else {})
	_note_summons(_part(status, "summons"))
	if not own or own != _own or own.id != asked_id:
		return
	own.is_placed = is_placed
	if status.get("waitError"):
		_end_wait(own, _Wire.error_from(status.waitError as Dictionary))
	elif not is_placed and not own.is_joining:
		_Life.hold(self, _join.bind(own))


func _part(status: Dictionary, name: String) -> Dictionary:
	return status[name] if status.get(name) is Dictionary else {}


func _note_summons(summons: Dictionary) -> void:
	if not summons or summons.id == _known.summons or _rooms.stopped:
		return
	_known.summons = summons.id
	if _own and summons.get("waitId") == _own.id:
		_end_wait(_own, null)
	else:
		summoned.emit(summons.cause, summons.code)


func _end_wait(own: _OwnWait, error: RoomletError) -> void:
	if not own or own != _own:
		return
	_own = null
	if not party:
		_set_wait({})
	own.error = error
	own.ended.emit()


func _set_party(report: Dictionary) -> void:
	if report == _known.party:
		return
	_known.party = report
	var old := party
	if not old or old.code != report.get("code"):
		party = RoomletParty.new() if report else null
	if party:
		party.code = report.code
		party.leader = report.leader
		party.members = []
		for json: Dictionary in report.members:
			party.members.append(RoomletPartyMember.new())
			_Json.fill(party.members[-1], json)
		party._own_account = _api.account.id if _api.account else ""
		party._remove = _remove_member
	if old and old == party:
		old.changed.emit()
	elif old:
		old._remove = Callable()
		old.left.emit()
		_Signals.disconnect_all(old)


func _remove_member(fields: Dictionary) -> RoomletError:
	return await change("/party/leave", fields)


func _set_wait(report: Dictionary) -> void:
	var news := [report.id, report.waiting] if report else []
	if news != _known.wait:
		_known.wait = news
		wait = RoomletWait.new(report) if report else null
		wait_changed.emit(wait)
