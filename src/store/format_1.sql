-- A database of format 1 in today's shape, as temporary tables that hide its own.

CREATE TEMP TABLE episodes AS
WITH won (episode) AS (
  SELECT episode FROM main.goal_views UNION SELECT episode FROM main.interactions WHERE next_frame IS NULL AND reward > 0
)
SELECT id, ending,
  CASE WHEN id IN won THEN 'success' WHEN ending = 'terminated' THEN 'failure' END AS verdict,
  coalesce(
    (SELECT frame FROM main.goal_views WHERE episode = numbers.id),
    (SELECT next_frame FROM main.interactions WHERE episode = numbers.id AND ending NOT NULL ORDER BY id DESC)
  ) AS final_frame
FROM (SELECT id FROM main.episodes UNION SELECT episode FROM main.goal_views) AS numbers
LEFT JOIN main.episodes USING (id);

CREATE TEMP VIEW goal_views AS SELECT * FROM main.goal_views;

-- Every step was one action, held for step.duration.
CREATE TEMP TABLE interactions AS
WITH numbers AS MATERIALIZED (SELECT name, CAST(value AS REAL) AS value FROM main.settings),
speeds AS MATERIALIZED (
  SELECT names.key AS action,
    (SELECT total(value) FROM numbers WHERE name = 'actions.' || names.value || '.linear_x') AS linear_x,
    (SELECT total(value) FROM numbers WHERE name = 'actions.' || names.value || '.linear_y') AS linear_y,
    (SELECT total(value) FROM numbers WHERE name = 'actions.' || names.value || '.linear_z') AS linear_z,
    (SELECT total(value) FROM numbers WHERE name = 'actions.' || names.value || '.angular_x') AS angular_x,
    (SELECT total(value) FROM numbers WHERE name = 'actions.' || names.value || '.angular_y') AS angular_y,
    (SELECT total(value) FROM numbers WHERE name = 'actions.' || names.value || '.angular_z') AS angular_z
  FROM json_each((SELECT value FROM main.settings WHERE name = 'actions.names')) AS names
)
SELECT id, episode, frame, action, reward, next_frame, iif(demonstrated, 'person', 'other') AS chooser,
  (SELECT total(value) FROM numbers WHERE name = 'step.duration') AS seconds,
  linear_x, linear_y, linear_z, angular_x, angular_y, angular_z
FROM main.interactions LEFT JOIN speeds USING (action);

CREATE TEMP TABLE other_features (frame, kind, width, keypoints, descriptors);

CREATE TEMP TABLE cameras (camera, width, height, focal_length);

CREATE TEMP TABLE places (name, frame, step, driven);

CREATE TEMP TABLE properties AS
SELECT 'revision' AS name, count(*) AS value FROM main.interactions
UNION SELECT 'format_1_revision', count(*) FROM main.interactions;
