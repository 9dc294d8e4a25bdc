"""Every limit on input and work. Each is far above real use, and is checked before the work."""

# Server. Where `mcts serve` has a --max-... option, this is its default.
QUEUE = 1_000  # requests waiting for a worker
QUEUE_BYTES = 2**30  # of the front process, which holds those requests; the rest wait unread
STREAMS = 256  # Search streams open at once
SERVED_ITERATIONS = 100_000_000
SERVED_THREADS = 64
TASK_SECONDS = 3_600.0  # then the best answer so far is sent
STREAM_SECONDS = 7 * 86_400.0  # likewise
IDLE_SECONDS = 3_600.0  # that a lent simulator may stay silent
WORKER_MIB = 8_192  # resident memory of one worker process
REQUEST_BYTES = 80 * 2**20  # of one gRPC message, and of the files of one request
REQUEST_FILES = 1_000  # in a folder given to a task
COPIES = 4_096  # of a simulator lent on one stream
RECORD_BYTES = 2**30

# Search
STEPS = 100_000  # in one simulated run that has neither a horizon nor a discount
TREE_NODES = 50_000_000  # past this a search goes on, but its tree stops growing
THREADS = 256
ACTIONS = 1_000_000  # at one turn of a replayed simulator
MEASURES = 1_000  # that a simulator reports of one run
ADVISOR_COPIES = 1_024  # processes of one advisor
PLAYERS = 1_000  # of a simulator lent on a stream
SEED_TRIES = 50_000  # seeds tried in a row for one that matches a replayed history
LEAK_TEST_SECONDS = 2.0  # that a test of a lent model's `reseed` may take, past the least it needs
PROGRAM_TURNS_BYTES = 64 * 2**20  # of a lent program's answer: a turn, or all of a batch run's
PROGRAM_FILES = 100_000  # in a folder that a study's command names
PROGRAM_LOG_BYTES = 256 * 2**20  # of all else that it writes to stdout and stderr in one run

# Scenarios
SCENARIO_BYTES = 64 * 2**20  # of one XML document
XML_DEPTH = 256  # of nested elements; libxml2 enforces it
XML_NODES = 1_000_000  # elements and attributes in one document, which bounds its memory
ENTITIES = 100_000  # in a scenario, after each `qty` is expanded
SIDES = 1_000
WAYPOINTS = 1_000_000  # of all entities together
WEAPONS = 64  # on one entity
WEAPONS_TABLE_BYTES = 4 * 2**20
TYPES = 1_000  # of entity, and of weapon, in a weapons table
PATTERN_SHAPES = 100  # ways in which the patterns of a weapons table place their wildcards
MAGNITUDE = 1e12  # of a distance, time, speed, value or count of rounds
SHORTEST_PERIOD = 0.001  # seconds between the shots of one weapon
TERRAIN_BYTES = 64 * 2**20  # of a file of heights
TERRAIN_CELLS = 25_000_000  # in a grid of heights
GROUND_AREAS = 1_000  # of cover, concealment or going, in a scenario
GROUND_CORNERS = 10_000  # of those areas together
ELEMENTS = 100_000  # in one entity
ORDERED = 1_000_000  # entities that a file of orders names, each group counted by its members
PLAN_ORDERS = 200_000  # to single entities, in a file of orders, or in a plan with its courses
SIDE_COURSES = 16  # that one side may follow
SCENARIO_COURSES = 512  # of all sides together
EXCEPTIONS = 1_000_000  # pairs of entities whose hostility differs from that of their sides
ENGAGED_ENTITIES = 10_000  # on all sides of an engagement that is simulated or searched
ENGAGED_CONTACTS = 250_000  # pictures × entities, where late reports give each group a picture
ENGAGED_SIDES = 32  # that fight in it
ENGAGED_EFFECTS = 250_000  # kinds of weapon × types of target, in such an engagement
ENGAGED_ORDERS = 10_000_000  # weapons × entities there, where each entity is ordered singly
NO_GOING_CORNERS = 400  # outer corners of its areas of no going, between which routes are found

# Fire allocation
DUEL_BYTES = 64 * 2**20  # of a duel in JSON
DUEL_UNITS = 20_000  # on both sides of a duel together
DUEL_RATES = 4_000_000  # kill rates in a duel, and also choices
DUEL_MEMORY = 1280  # MiB for the exact solution of a duel; a larger one is approximated
DUEL_WORK = 400_000_000_000  # states × rates in an exact solution, about 40 s of one core
DUEL_PLAY_WORK = 1_000_000_000  # plays × rates behind an approximate value, about 40 s
VOLLEY_HITS = 20_000_000  # cvo's possible shots × the entities that each may harm; about 0.4 GB
DUEL_CACHE = 1536  # MiB of solved duels that a process keeps
DUELS_CACHED = 64  # solved duels that a process keeps

# Analysis
EPISODES = 1_000_000_000  # of one policy at one point
LOGGED_EPISODES = 1_000_000  # that get a row each in one runs.csv, which Excel can then hold
LOGGED_KILLS = 1_000_000  # elements × runs whose kills one comparison lists
WORKERS = 1024  # local processes
REPLICATIONS = 1_000_000  # of each option in an explanation
COURSES = 100_000  # of action, sampled for an explanation
COMPARED_COURSES = 32  # of action, in one comparison
SCENARIO_PARAMETERS = 1_000  # that are set or varied at once
RULE_LEAVES = 64  # of a rule that is distilled; and the depth of one that is read
RULE_BYTES = 1 << 18  # of its file
RULE_ROUNDS = 100
RULE_STATES = 1_000_000  # searched in one round
FEATURES = 10_000  # of one observation that a rule reads
FEATURE_NESTING = 8  # levels of an observation in which they are looked for
STUDY_FACTORS = 100
STUDY_BYTES = 1 << 20
DESIGN_BYTES = 32 * 2**20  # of a CSV file of a study's points
STUDY_NESTING = 32  # parts of a dotted key, or brackets within brackets
STUDY_POINTS = 10_000
STUDY_POLICIES = 32

# Sorties
SCHEDULE_BYTES = 32 * 2**20  # of all the files of a problem
WORKBOOK_BYTES = 128 * 2**20  # once unpacked
WORKBOOK_ELEMENTS = 2_500_000  # of XML in one workbook; a cell takes two
SCHEDULE_CELLS = 2_500_000  # in one table
MISSIONS = 10_000
PLATFORMS = 1_000
SITES = 100  # rows of that table
SORTIES = 50_000  # that the fleet could fly, each until its fuel ends
SCHEDULE_ID = 200  # characters
SCHEDULE_NUMBER = 1e15  # the size of any number in a table

# Learning
MODEL_BYTES = 64 * 2**20  # of a model file
WEIGHTS = 2_000_000  # in one network, each layer counted as wide as the widest
LAYERS = 16  # of one network
EPISODE_FEATURES = 50_000_000  # numbers that training keeps of one episode
SAMPLES = 10_000  # of each action, when a learned policy looks one step ahead
THREATS = 1_000  # in one raid of air_defence
LATTICE_SIZE = 1_000  # cells along one side
LATTICE_AGENTS = 1_000  # searchers, targets or peaks of one lattice
LATTICE_BYTES = 32 * 2**20  # of a file of target weights
