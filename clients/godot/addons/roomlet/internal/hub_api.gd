extends RefCounted
# Requests to a hub, and the login that they are made with.

const _Address := preload("address.gd")
const _Answer := preload("answer.gd")
const _HttpCall := preload("http_call.gd")
const _Json := preload("json.gd")
const _Life := preload("life.gd")
const _Options := preload("options.gd")
const _TokenFile := preload("token_file.gd")
const _Turns := preload("turns.gd")

const METHODS: Dictionary[String, HTTPClient.Method] = {
	"GET": HTTPClient.METHOD_GET,
	"POST": HTTPClient.METHOD_POST,
	"PUT": HTTPClient.METHOD_PUT,
	"DELETE": HTTPClient.METHOD_DELETE,
}
# The errors after which the same request may succeed.
const PASSING: Array[String] = [
	"unavailable", "too_many_attempts", "connect_failed", "connect_timeout"
]
# How long a hub may be away before a wait or a report fails. This is enough for it to restart.
const OUTAGE_MS := 30_000
const ID_BYTES := 16

# No request can start once the game quits. All hubs share this, since one may wait for another.
static var _is_quitting := false

var game: String
var token := ""
var account: RoomletAccount
# What every request fails with: a mistake in the address or the options.
var error: RoomletError
var _url: String
var _timeout_ms: int
var _tls: TLSOptions
var _file: _TokenFile
var _turns := _Turns.new()


func _init(address: String, options: Dictionary) -> void:
	var parsed := _Address.new(address, null, _Address.HUB_SCHEMES)
	error = parsed.error if parsed.error else _Options.only(options, "game storage timeout_ms tls")
	if not error:
		error = _Options.path_part("game", options.get("game"))
	if not error:
		game = options.game
		_url = str(parsed).get_slice("?", 0).trim_suffix("/")
		_timeout_ms = options.get("timeout_ms", _Options.TIMEOUT_MS)
		_tls = options.get("tls")
		_file = _TokenFile.new(options, _url)


static func new_id() -> String:
	return Crypto.new().generate_random_bytes(ID_BYTES).hex_encode()


func path_in(folder: String, name: String) -> String:
	return "%s/%s/%s" % [folder, game.uri_encode(), name.uri_encode()]


# `route` is a method and a path after /v1. The answer has the fields `needed`, or an error.
# `prepare` gets the _HttpCall before it is sent.
func ask(route: String, body := {}, needed := "", prepare := Callable()) -> _Answer:
	# A client that is closed stops waiting, and may be freed before the answer comes.
	return await _Life.hold(self, _ask_with.bind(token, route, body, needed, prepare))


# These reach the hub in order, even from a client that has closed and one that has opened since.
func ask_in_turn(route: String, body: Dictionary, needed: String, prepare := Callable()) -> _Answer:
	var work := _ask_with.bind(token, route, body, needed, prepare)
	return await _Life.hold(self, _turns.run.bind(work))


func restore() -> RoomletError:
	var remembered := _remembered()
	var answer := await _ask_with(remembered, "GET /me", {}, "id kind")
	if not answer.error:
		token = remembered
		read_account(answer.json)
	return answer.error


# In the file's turn, so that clients that open at once share the one guest that is remembered.
func restore_or_make_guest() -> RoomletError:
	return error if error else await _file.in_turn(_restore_or_make_guest)


func log_in(path: String, body := {}) -> RoomletError:
	var answer := await _send("", "POST " + path, body, "token account")
	if not answer.error:
		token = answer.json.token
		read_account(answer.json.account as Dictionary)
		_file.write(token)
	return answer.error


func log_out() -> RoomletError:
	var remembered := _remembered()
	var answer := await _ask_with(remembered, "POST /logout", {}, "")
	if answer.error and answer.error.code != "not_logged_in":
		return answer.error
	_forget(remembered)
	return null


func delete_account(body: Dictionary) -> RoomletError:
	var answer := await ask("POST /me/delete", body)
	if not answer.error:
		_forget(token)
	return answer.error


func read_account(json: Dictionary) -> void:
	account = RoomletAccount.new()
	_Json.fill(account, json)


func _restore_or_make_guest() -> RoomletError:
	if account:
		return null
	var failure := await restore()
	return await log_in("/guests") if failure and failure.code == "not_logged_in" else failure


func _remembered() -> String:
	return token if token or error else _file.read()


func _ask_with(
	bearer: String, route: String, body: Dictionary, needed: String, prepare := Callable()
) -> _Answer:
	if bearer.is_empty() and not error:
		return _Answer.new(RoomletError.new("not_logged_in", "Nobody is logged in."))
	var answer := await _send(bearer, route, body, needed, prepare)
	# The token may be the only way to a guest's account, so no other failure may cost it.
	if answer.error and answer.error.code == "not_logged_in":
		_forget(bearer)
		# The hub's own sentence is about HTTP, and a game may show this one to its player.
		return _Answer.new(RoomletError.new("not_logged_in", "Your login has ended. Log in again."))
	return answer


func _send(
	bearer: String, route: String, body: Dictionary, needed: String, prepare := Callable()
) -> _Answer:
	if error or _is_quitting:
		return _Answer.new(error if error else _Life.quitting())
	var request := _HttpCall.new(_url, needed, _timeout_ms, _tls)
	if prepare.is_valid():
		prepare.call(request)
	var path := "/v1" + _with_parts_in_query(route.get_slice(" ", 1))
	var method := METHODS[route.get_slice(" ", 0)]
	var answer := await request.send(method, path, bearer, _Options.for_relay(body))
	if answer.error and answer.error.code == "quit":
		_is_quitting = true
	return answer


# A proxy may decode and then tidy a path's slashes and dots, but leaves a query alone.
func _with_parts_in_query(target: String) -> String:
	var parts := target.get_slice("?", 0).split("/")
	var pairs := target.split("?").slice(1)
	for index: int in parts.size():
		var part := parts[index]
		if "%2F" in part or "%5C" in part or (part and not part.lstrip(".")):
			pairs.append("part=" + part)
			parts[index] = "%7F"
	return "/".join(parts) + ("?" + "&".join(pairs) if pairs else "")


func _forget(ended: String) -> void:
	_file.forget(ended)
	if token == ended:
		token = ""
		account = null
