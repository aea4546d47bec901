extends RoomletServer
## The dedicated server: it runs a garden for each match.

const Arguments := preload("../ui/arguments.gd")
const GARDEN := preload("garden.tscn")


func _ready() -> void:
	# Players send their controls on each tick, and a slower one could miss a short tap.
	var mode := {scene = GARDEN, max_players = 4, tick_rate = 60}
	var options := {
		game = SquashConnection.GAME,
		version = SquashConnection.VERSION,
		ticket = OS.get_environment("ROOMLET_TICKET"),
		modes = {SquashConnection.MODE: mode},
		process_per_match = "--process-per-match" in OS.get_cmdline_user_args(),
		program = Arguments.value("program", OS.get_executable_path()),
	}
	var error := await serve(Arguments.value("relay", "localhost"), options)
	if error:
		printerr(error.message)
		get_tree().quit(1)
	else:
		print("Serving Squash.")
