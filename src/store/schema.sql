-- The trajectories of a run. frames.sql has the frames and the settings.

-- `ending` is NULL until the episode ends, and stays so if the node was killed. Only an episode that terminated has a
-- `verdict`, which is 'success' or 'failure'.
CREATE TABLE main.episodes (
  id INTEGER PRIMARY KEY,
  ending TEXT,
  verdict TEXT,
  final_frame INTEGER REFERENCES frames
) STRICT;

-- The steps, in order. `next_frame` is NULL where the step terminated its episode. The velocity is the mean of what was
-- executed over `seconds`, and `action` is the place in `actions.names` that it counts as. `chooser` is 'policy',
-- 'exploration', 'person' or 'other'.
CREATE TABLE main.interactions (
  id INTEGER PRIMARY KEY,
  episode INTEGER NOT NULL REFERENCES episodes,
  frame INTEGER NOT NULL REFERENCES frames,
  action INTEGER NOT NULL,
  reward REAL NOT NULL,
  next_frame INTEGER REFERENCES frames,
  demonstrated INTEGER AS (chooser = 'person'),
  chooser TEXT NOT NULL,
  seconds REAL NOT NULL,
  linear_x REAL NOT NULL,
  linear_y REAL NOT NULL,
  linear_z REAL NOT NULL,
  angular_x REAL NOT NULL,
  angular_y REAL NOT NULL,
  angular_z REAL NOT NULL
) STRICT;

CREATE INDEX main.interactions_by_episode ON interactions (episode);
CREATE INDEX main.demonstrations ON interactions (chooser) WHERE chooser = 'person';

-- What the robot saw as an episode ended in success.
CREATE VIEW main.goal_views AS
SELECT id AS episode, final_frame AS frame FROM episodes WHERE verdict = 'success' AND final_frame NOT NULL;

-- A frame's further kinds of feature, such as its 'layout'. Frames that format 1 stored have none.
CREATE TABLE main.other_features (
  frame INTEGER NOT NULL REFERENCES frames,
  kind TEXT NOT NULL,
  width INTEGER NOT NULL,
  keypoints BLOB NOT NULL,
  descriptors BLOB NOT NULL,
  PRIMARY KEY (frame, kind)
) STRICT;

-- Each camera as it was taught. `focal_length` is from camera_info, as a share of the picture's width.
CREATE TABLE main.cameras (
  camera INTEGER PRIMARY KEY,
  width INTEGER NOT NULL,
  height INTEGER NOT NULL,
  focal_length REAL
) STRICT;

-- The spots that a person has named, each with the view from it. `step` is the latest interaction at the time, or 0, and
-- `driven` is 1 if that one led there.
CREATE TABLE main.places (
  name TEXT NOT NULL,
  frame INTEGER NOT NULL REFERENCES frames,
  step INTEGER NOT NULL,
  driven INTEGER NOT NULL
) STRICT;

-- 'revision' rises with every change to the steps or places. 'export' is 1 in an export. 'format_1_revision' is the last revision
-- that format 1 wrote. While an import is unfinished, 'frames_before_import' and the like are the last rows from before it.
CREATE TABLE main.properties (
  name TEXT PRIMARY KEY,
  value INTEGER NOT NULL
) STRICT;
