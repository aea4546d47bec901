extends RefCounted
# A hub's ratings and leaderboards, as a player or a server asks for them.

const _Answer := preload("answer.gd")
const _HubApi := preload("hub_api.gd")
const _Json := preload("json.gd")
const _Options := preload("options.gd")

var _api: _HubApi
# Takes what _HubApi.ask does.
var _ask: Callable


func _init(api: _HubApi, ask: Callable) -> void:
	_api = api
	_ask = ask


# `folder` is the path that comes before the game, as in the other methods.
func rating(folder: String, ladder: String) -> RoomletRating:
	var found := RoomletRating.new()
	found.error = _Options.path_part("ladder", ladder)
	if not found.error:
		var answer: _Answer = await _ask.call("GET " + _api.path_in(folder, ladder), {}, "rating")
		_Json.fill(found, answer.json)
		found.error = answer.error
	return found


func board(folder: String, name: String, options: Dictionary) -> RoomletStandings:
	var error := _Options.only(options, "top around account ago")
	var pairs := PackedStringArray()
	for option: Variant in options:
		if options[option] != null:
			pairs.append("%s=%s" % [option, str(options[option]).uri_encode()])
	var query := "?" + "&".join(pairs) if pairs else ""
	return await _board("GET " + _api.path_in(folder, name) + query, name, {}, error)


func submit(folder: String, name: String, score: int) -> RoomletStandings:
	return await _board("POST " + _api.path_in(folder, name), name, {"score": score}, null)


func _board(route: String, name: String, body: Dictionary, error: RoomletError) -> RoomletStandings:
	var found := RoomletStandings.new()
	found.error = error if error else _Options.path_part("board", name)
	if found.error:
		return found
	var answer: _Answer = await _ask.call(route, body, "top around")
	found.error = answer.error
	_Json.fill(found, answer.json.merged({"top": null, "me": null, "around": null}, true))
	found.top.assign(answer.json.get("top", []).map(_score) as Array)
	found.around.assign(answer.json.get("around", []).map(_score) as Array)
	if answer.json.get("me"):
		found.me = _score(answer.json.me as Dictionary)
	return found


func _score(json: Dictionary) -> RoomletScore:
	var score := RoomletScore.new()
	_Json.fill(score, json)
	return score
