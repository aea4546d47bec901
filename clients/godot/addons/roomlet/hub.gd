class_name RoomletHub
extends RefCounted
## A player's account, saves, ratings and leaderboards on a roomlet hub.
##
## A client that is opened with a hub's address has one, as [member RoomletClient.hub]. A game with
## a login screen makes its own, logs in, and passes it to [method RoomletClient.open]. Its calls
## run one at a time, in order, and past 100 waiting they get [code]queue_full[/code].
## [codeblock]
## var hub := RoomletHub.new("https://hub.example.com", {game = "tag"})
## var error := await hub.log_in("Ada", password)
## if not error:
##     error = await hub.save("progress", {level = 3})
## [/codeblock]

const _Answer := preload("internal/answer.gd")
const _Api := preload("internal/hub_api.gd")
const _Life := preload("internal/life.gd")
const _Options := preload("internal/options.gd")
const _Rankings := preload("internal/hub_rankings.gd")
const _Saves := preload("internal/hub_saves.gd")
const _Turns := preload("internal/turns.gd")

# Reached only by a game that saves faster than the hub can answer, and never awaits.
const _MAX_WAITING := 100

## Who is logged in, or [code]null[/code].
var account: RoomletAccount:
	get:
		return _api.account
## The secret of the login, or empty.
var token: String:
	get:
		return _api.token

var _api: _Api
var _saves: _Saves
var _rankings: _Rankings
var _turns := _Turns.new()


## [param address] starts with [code]http://[/code] or [code]https://[/code]. A mistake here is the
## error of every call. The options:
## [br]- [code]game[/code] (required): whose saves these are.
## [br]- [code]storage[/code]: the folder in which the login is remembered,
## [code]"user://roomlet"[/code] by default, or [code]null[/code] for none. In a debug build, each
## further copy of the game that is running has a default folder of its own.
## [br]- [code]timeout_ms[/code]: the time that a call may take, 10,000 by default.
## [br]- [code]tls[/code]: [TLSOptions], to trust a certificate of your own.
func _init(address: String, options: Dictionary) -> void:
	_api = _Api.new(address, options)
	_saves = _Saves.new(_api)
	_rankings = _Rankings.new(_api, _ask_in_turn)


## Takes up the remembered login. The error is [code]not_logged_in[/code] if there is none, or if it
## has ended. After any other, it is still remembered.
func restore() -> RoomletError:
	return await _in_turn(_api.restore)


## Makes a guest's account. Like any login, it is remembered in place of the one before.
func log_in_as_guest() -> RoomletError:
	return await _in_turn(_api.log_in.bind("/guests"))


## Makes an account, and logs in. For a guest who should keep its saves, use [method set_password].
func register(name: String, password: String) -> RoomletError:
	return await _in_turn(_api.log_in.bind("/accounts", {"name": name, "password": password}))


## Logs in. The name matches in any letter case.
func log_in(name: String, password: String) -> RoomletError:
	return await _in_turn(_api.log_in.bind("/login", {"name": name, "password": password}))


## Logs in with a token of your own platform, which the hub checks there.
func log_in_with_platform(platform_token: String) -> RoomletError:
	return await _in_turn(_api.log_in.bind("/login/platform", {"token": platform_token}))


## Logs in with a guest's recovery code, as the player typed it. That ends the account's other
## logins, and closes its clients that are in a room with [code]logged_in_elsewhere[/code].
func log_in_with_recovery_code(code: String) -> RoomletError:
	return await _in_turn(_api.log_in.bind("/login/recovery_code", {"recovery_code": code}))


## Gives a guest a code that leads back to its account from any device. Show it to the player, since
## it is stored nowhere. To replace a code, give the present one as the option
## [code]recovery_code[/code].
func create_recovery_code(options := {}) -> RoomletRecoveryCode:
	var created := RoomletRecoveryCode.new()
	var work := _create_recovery_code.bind(options.duplicate(), created)
	created.error = await _in_turn(work, _Options.only(options, "recovery_code"))
	return created


## Ends the present or remembered login, if any. Only a recovery code then leads back to a guest.
func log_out() -> RoomletError:
	return await _in_turn(_api.log_out)


## Sets the password, and ends the account's other logins. A guest gives the option
## [code]name[/code], and its [code]recovery_code[/code] if it has one, and keeps its id and saves.
## Anyone else gives [code]old_password[/code].
func set_password(password: String, options := {}) -> RoomletError:
	var work := _set_password.bind(options.merged({"password": password}))
	return await _in_turn(work, _Options.only(options, "name old_password recovery_code"))


## Deletes the account and its saves. Give the option [code]password[/code] or
## [code]recovery_code[/code], if the account has one.
func delete_account(options := {}) -> RoomletError:
	var work := _api.delete_account.bind(options.duplicate())
	return await _in_turn(work, _Options.only(options, "password recovery_code"))


## Loads a save. With the option [code]account[/code], an id, it is that player's public one.
## If there is none, its [code]value[/code] and [code]error[/code] are [code]null[/code].
func load(key: String, options := {}) -> RoomletSave:
	var failed := RoomletSave.new()
	failed.error = _check_save(key, options, "account")
	if not failed.error and options.get("account") != null:
		failed.error = _Options.path_part("account", options.account)
	if failed.error:
		return failed
	var owner: String = options.account if options.get("account") else ""
	return await _run(_saves.read.bind(key, owner))


## Saves any JSON [param value]. If another has written the key since this
## hub last loaded or saved it, the error is [code]version_conflict[/code]: load it, and merge. The
## options are [code]public[/code] (false), and a [code]version[/code] to expect instead.
func save(key: String, value: Variant, options := {}) -> RoomletError:
	var error := _check_save(key, options, "version public")
	if not error:
		error = _Options.only({"value": value}, "value")
	if error:
		return error
	return await _run(_saves.write.bind(key, options.merged({"value": value}).duplicate(true)))


## Deletes a save. It expects a [code]version[/code], as [method save] does.
func delete_save(key: String, options := {}) -> RoomletError:
	var work := _saves.delete.bind(key, options.duplicate())
	return await _in_turn(work, _check_save(key, options, "version"))


## Lists the account's saves in this game.
func list_saves() -> RoomletSaveList:
	var failed := RoomletSaveList.new()
	failed.error = _check_queue()
	return failed if failed.error else await _run(_saves.list)


## Loads a public document of the game's. If there is none, its [code]value[/code] and
## [code]error[/code] are [code]null[/code].
func load_document(key: String) -> RoomletSave:
	var failed := RoomletSave.new()
	failed.error = _check_save(key, {}, "")
	return failed if failed.error else await _run(_saves.read_document.bind(key))


## The player's rating on a ladder.
func rating(ladder: String) -> RoomletRating:
	return await _Life.hold(self, _rankings.rating.bind("/ratings", ladder))


## Reads a leaderboard. The options:
## [br]- [code]top[/code]: how many of the best, 10 by default and up to 100.
## [br]- [code]account[/code]: whose score is [member RoomletStandings.me], by default the player's.
## [br]- [code]around[/code]: how many on each side of that, none by default and up to 100.
## [br]- [code]ago[/code]: how many days or weeks back.
func board(name: String, options := {}) -> RoomletStandings:
	return await _Life.hold(self, _rankings.board.bind("/boards", name, options))


## Submits a score to a board that has [code]players_write[/code], and reads the board.
func submit_score(board_name: String, score: int) -> RoomletStandings:
	return await _Life.hold(self, _rankings.submit.bind("/boards", board_name, score))


# For a client that is opened with nobody logged in.
func _restore_or_make_guest() -> RoomletError:
	return await _in_turn(_api.restore_or_make_guest)


func _create_recovery_code(fields: Dictionary, created: RoomletRecoveryCode) -> RoomletError:
	var answer := await _api.ask("POST /me/recovery_code", fields, "recoveryCode")
	if not answer.error:
		created.code = answer.json.recoveryCode
		if account:
			account.has_recovery_code = true
	return answer.error


func _set_password(fields: Dictionary) -> RoomletError:
	var answer := await _api.ask("POST /me/password", fields, "id kind")
	if not answer.error:
		_api.read_account(answer.json)
	return answer.error


func _ask_in_turn(route: String, body: Dictionary, needed: String) -> _Answer:
	var error := _check_queue()
	return _Answer.new(error) if error else await _run(_api.ask.bind(route, body, needed))


func _in_turn(work: Callable, error: RoomletError = null) -> RoomletError:
	if not error:
		error = _check_queue()
	return error if error else await _run(work)


# A call is finished even if the game lets go of the hub.
func _run(work: Callable) -> Variant:
	return await _Life.hold(self, _turns.run.bind(work))


func _check_save(key: String, options: Dictionary, names: String) -> RoomletError:
	var error := _Options.only(options, names)
	if not error and typeof(options.get("version")) not in [TYPE_NIL, TYPE_INT]:
		error = RoomletError.new("bad_field", '"version" must be an int.', "version")
	if not error:
		error = _Options.path_part("key", key)
	return error if error else _check_queue()


func _check_queue() -> RoomletError:
	if _turns.size() < _MAX_WAITING:
		return null
	return RoomletError.new("queue_full", "Too many calls are already waiting for the hub.")
