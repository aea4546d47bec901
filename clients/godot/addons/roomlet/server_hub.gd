class_name RoomletServerHub
extends RefCounted
## What a hub keeps for one game, as its server may read and write it: saves, documents, queues,
## ratings and leaderboards. Get it from [member RoomletMatch.hub] or [member RoomletServer.hub].

signal _answered

const _Answer := preload("internal/answer.gd")
const _HubApi := preload("internal/hub_api.gd")
const _Json := preload("internal/json.gd")
const _Life := preload("internal/life.gd")
const _Options := preload("internal/options.gd")
const _Rankings := preload("internal/hub_rankings.gd")

const _QUEUE := "mode teams team_size properties ladder range widen max_range host_migration"
# Only another writer at the same moment makes a try fail.
const _TRIES := 8
const _FIRST_PAUSE_MS := 125
const _LAST_PAUSE_MS := 1000

var _api: _HubApi
var _rankings: _Rankings
# How many requests are waiting for the hub, or for their next try.
var _waiting := 0


func _init(api: _HubApi) -> void:
	_api = api
	_rankings = _Rankings.new(api, _ask)


## An account's save. If it has none, [code]value[/code] and [code]error[/code] are
## [code]null[/code].
func load(account: String, key: String) -> RoomletSave:
	return await _read(_save_path(account, key), key, _Options.path_part("account", account))


## Replaces a save's value with what [param change] returns for it, unless that is null. A new
## save's is null. If the save is written meanwhile, [param change] is called again. Players
## cannot write a key that starts with [code]@[/code]. The option is [code]public[/code], which by
## default stays as it was.
func update(account: String, key: String, change: Callable, options := {}) -> RoomletError:
	return await _update(self.load.bind(account, key), _save_path(account, key), change, options)


## Deletes a save, if there is one.
func delete_save(account: String, key: String) -> RoomletError:
	return await _write_latest(self.load.bind(account, key), _delete.bind(_save_path(account, key)))


## As [method load], for a document of the game's.
func load_document(key: String) -> RoomletSave:
	return await _read(_document_path(key), key, null)


## As [method update], for a document. Players can load only a [code]public[/code] one.
func update_document(key: String, change: Callable, options := {}) -> RoomletError:
	return await _update(load_document.bind(key), _document_path(key), change, options)


## Deletes a document, if there is one.
func delete_document(key: String) -> RoomletError:
	return await _write_latest(load_document.bind(key), _delete.bind(_document_path(key)))


## Makes or changes a queue. The settings:
## [br]- [code]mode[/code]: that of its matches. With none, a player hosts each room.
## [br]- [code]teams[/code] (2) and [code]team_size[/code] (1).
## [br]- [code]properties[/code]: what players may ask for, as in [code]{region = ["eu"]}[/code].
## [br]- [code]ladder[/code]: whose ratings count. By default it has the queue's name.
## [br]- [code]range[/code] (100): how far apart ratings may be at first. It grows by
## [code]widen[/code] (25) each second, up to any [code]max_range[/code].
## [br]- [code]host_migration[/code] (false): as in any room, if a player hosts.
func define_queue(name: String, settings := {}) -> RoomletError:
	return await _define("queue", name, settings, _QUEUE)


## Makes or changes a leaderboard. The settings are [code]keep[/code], [code]better[/code],
## [code]period[/code] and [code]players_write[/code]. See [RoomletStandings].
func define_board(name: String, settings := {}) -> RoomletError:
	return await _define("board", name, settings, "keep better period players_write")


## Reads a leaderboard, with the options of [method RoomletHub.board].
func board(name: String, options := {}) -> RoomletStandings:
	return await _Life.hold(self, _rankings.board.bind("/admin/boards", name, options))


## An account's rating on a ladder.
func rating(account: String, ladder: String) -> RoomletRating:
	var failed := RoomletRating.new()
	failed.error = _Options.path_part("account", account)
	if failed.error:
		return failed
	var folder := "/admin/accounts/%s/ratings" % account.uri_encode()
	return await _Life.hold(self, _rankings.rating.bind(folder, ladder))


## Counts a match's result once: all of it, or none. It tries again for 30 s while the hub is away.
## [br]- [code]ladder[/code] and [code]teams[/code]: each team is an array of accounts, and the
## winners come first.
## [br]- [code]places[/code]: for a draw, each team's place, such as [code][1, 1][/code].
## [br]- [code]scores[/code]: each has a [code]board[/code], an [code]account[/code] and an int
## [code]score[/code].
## [br]- [code]id[/code]: one that was counted in the last 30 days changes nothing. By default each
## call has a new one.
func report(result: Dictionary) -> RoomletReport:
	var counted := RoomletReport.new()
	counted.error = _Options.only(result, "id ladder teams places scores")
	if counted.error:
		return counted
	var body := result.duplicate(true)
	if body.get("id") == null:
		body.id = _HubApi.new_id()
	var answer: _Answer = await _Life.hold(self, _send_result.bind(body))
	counted.error = answer.error
	counted.ratings.assign(answer.json.get("ratings", []) as Array)
	counted.unknown_accounts.assign(answer.json.get("unknownAccounts", []) as Array)
	counted.repeated = answer.json.get("repeated", false)
	return counted


func _send_result(body: Dictionary) -> _Answer:
	_waiting += 1
	var route := "POST /admin/results/" + _api.game.uri_encode()
	var until_ms := Time.get_ticks_msec() + _HubApi.OUTAGE_MS
	var pause_ms := _FIRST_PAUSE_MS
	var answer := await _api.ask(route, body, "ratings")
	while answer.error and answer.error.code in _HubApi.PASSING:
		if Time.get_ticks_msec() > until_ms:
			break
		if await _Life.sleep(pause_ms):
			answer = await _api.ask(route, body, "ratings")
		else:
			answer = _Answer.new(_Life.quitting())
		pause_ms = mini(2 * pause_ms, _LAST_PAUSE_MS)
	_waiting -= 1
	_answered.emit()
	return answer


func _define(kind: String, name: String, settings: Dictionary, names: String) -> RoomletError:
	var error := _Options.only(settings, names)
	if not error:
		error = _Options.path_part(kind, name)
	if error:
		return error
	return (await _ask("PUT " + _api.path_in("/admin/%ss" % kind, name), settings)).error


func _read(path: String, key: String, error: RoomletError) -> RoomletSave:
	var save := RoomletSave.new()
	save.key = key
	save.error = error if error else _Options.path_part("key", key)
	if not save.error:
		var answer := await _ask("GET " + path, {}, "value version")
		_Json.fill(save, answer.json)
		if answer.error and answer.error.code != "save_not_found":
			save.error = answer.error
	return save


func _update(read: Callable, path: String, change: Callable, options: Dictionary) -> RoomletError:
	var error := _Options.only(options, "public")
	return error if error else await _write_latest(read, _put.bind(path, change, options))


func _write_latest(read: Callable, write: Callable) -> RoomletError:
	var error: RoomletError
	for attempt: int in _TRIES:
		var old: RoomletSave = await read.call()
		error = old.error if old.error else await write.call(old)
		if not error or error.code != "version_conflict":
			break
	return error


func _put(old: RoomletSave, path: String, change: Callable, options: Dictionary) -> RoomletError:
	var value: Variant = change.call(old.value)
	# A script error in it returns null too, and must not erase the save.
	if value == null:
		return RoomletError.new("bad_field", "The change of the save returned nothing.", "change")
	var body := {"value": value, "version": old.version, "public": old.public}
	var error := _Options.only(body, "value version public")
	return error if error else (await _ask("PUT " + path, options.merged(body))).error


func _delete(old: RoomletSave, path: String) -> RoomletError:
	if old.version == 0:
		return null
	return (await _ask("DELETE %s?version=%d" % [path, old.version])).error


func _ask(route: String, body := {}, needed := "") -> _Answer:
	_waiting += 1
	var answer := await _api.ask(route, body, needed)
	_waiting -= 1
	_answered.emit()
	return answer


func _save_path(account: String, key: String) -> String:
	return _api.path_in("/admin/accounts/%s/saves" % account.uri_encode(), key)


func _document_path(key: String) -> String:
	return _api.path_in("/admin/documents", key)
