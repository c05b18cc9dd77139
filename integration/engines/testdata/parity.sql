-- Queries over the demo, in SQL that every engine reads. A blank line ends each.
SELECT count(*) AS n, count(DISTINCT editor) AS editors, count(comment) AS comments FROM edits

SELECT event_id, event_time, wiki, title, editor, comment FROM edits ORDER BY event_id LIMIT 60

SELECT editor, count(*) AS n FROM edits GROUP BY editor HAVING count(*) > 30 ORDER BY n DESC, editor LIMIT 20

SELECT title, count(*) AS n FROM edits WHERE namespace IN (2, 3) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 15

/* a CTE that bears its dataset's name */
WITH bots AS (SELECT * FROM edits WHERE is_bot), edits_per_minute AS (SELECT wiki, count(*) AS n FROM bots GROUP BY wiki)
SELECT wiki, n FROM edits_per_minute ORDER BY wiki -- and a comment at the end

WITH RECURSIVE steps AS (SELECT 0 AS n UNION ALL SELECT n + 1 FROM steps WHERE n < 5)
SELECT s.n, count(e.event_id) AS edit_count FROM steps s LEFT JOIN edits e ON e.namespace = s.n GROUP BY s.n ORDER BY s.n

SELECT wiki, event_id, length_delta, place FROM (
  SELECT wiki, event_id, length_delta, row_number() OVER (PARTITION BY wiki ORDER BY length_delta DESC, event_id) AS place FROM edits
) ranked WHERE place <= 2 ORDER BY wiki, place

SELECT event_id, sum(length_delta) OVER (ORDER BY event_id ROWS BETWEEN 3 PRECEDING AND CURRENT ROW) AS recent,
  lag(editor) OVER (ORDER BY event_id) AS previous_editor
FROM edits WHERE event_id <= 100 ORDER BY event_id

SELECT editor FROM edits WHERE is_bot UNION ALL SELECT editor FROM edits WHERE length_delta > 5500 ORDER BY editor LIMIT 30;

SELECT count(*) AS n FROM edits a WHERE a.event_type = 'new' AND a.editor NOT IN (SELECT editor FROM edits WHERE namespace = 4)

SELECT m.wiki, m.minute_start, m.edit_count FROM edits_per_minute m
WHERE m.edit_count >= (SELECT max(edit_count) - 1 FROM edits_per_minute) ORDER BY m.minute_start, m.wiki

SELECT CASE WHEN length_delta < 0 THEN 'cut' WHEN length_delta < 500 THEN 'small' ELSE 'large' END AS size,
  min(event_time) AS earliest, max(length_delta) AS largest, sum(abs(length_delta)) AS churn
FROM edits GROUP BY 1 ORDER BY 1

SELECT count(*) AS n, max(length(title)) AS longest, min(upper(substr(editor, 1, 6))) AS lowest FROM edits WHERE title LIKE '%Süß%'

SELECT a.event_id, b.event_id AS next_id, a.editor FROM edits a JOIN edits b ON b.event_id = a.event_id + 1 AND b.editor = a.editor
ORDER BY a.event_id LIMIT 25 OFFSET 5

SELECT s.editor, s.session_id, s.started_at, s.edit_count, count(*) AS counted
FROM editor_sessions s JOIN edits e ON e.editor = s.editor AND e.event_time BETWEEN s.started_at AND s.ended_at
WHERE s.session_id <= 40 GROUP BY s.editor, s.session_id, s.started_at, s.edit_count ORDER BY s.session_id
