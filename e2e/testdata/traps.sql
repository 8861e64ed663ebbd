-- Queries that could fool the planner, one a line, over the tables of sqlrandom_test.go.

-- An owner without rows has no group.
SELECT 'x', count(*) FROM single WHERE n > 100 GROUP BY 1
SELECT count(DISTINCT 1), count(*) FROM vacant
SELECT count(DISTINCT 1) FROM single
SELECT 1 FROM single GROUP BY 1
SELECT 1 FROM vacant GROUP BY ()
SELECT 1, count(*) FROM vacant GROUP BY ALL
SELECT count(*), sum(n), avg(m) FROM vacant GROUP BY ROLLUP (k)
SELECT 1 FROM single HAVING true
SELECT 1 FROM single ORDER BY count(*) LIMIT 1

-- The right side of a semi or anti join has no columns outside its ON.
SELECT a.k + 1 AS n FROM single a SEMI JOIN child b ON a.id = b.k WHERE n > 3
SELECT a.k + 1 AS n, n FROM single a ANTI JOIN child b ON a.id = b.k
SELECT id, (SELECT sum(n) FROM single a SEMI JOIN child b ON a.id = b.k) FROM pair
SELECT id, (SELECT count(*) FROM single a SEMI JOIN child b ON a.id = b.k WHERE child_n > 1) FROM child
SELECT a.n AS child_n FROM single a SEMI JOIN child b ON a.id = b.k WHERE child_n = 1

-- ORDER BY prefers the names of the select list, even those that nobody gave.
SELECT b.k FROM child a LEFT JOIN sibling b USING (k) ORDER BY k NULLS FIRST LIMIT 3
SELECT a.id FROM single a RIGHT JOIN inferred b USING (id) ORDER BY id DESC NULLS FIRST LIMIT 2
SELECT b.k FROM child a LEFT JOIN sibling b USING (k) ORDER BY coalesce(-k, -99), 1 LIMIT 3
SELECT b.k FROM child a LEFT JOIN sibling b USING (k) QUALIFY count(*) OVER (PARTITION BY k) > 0 AND k > 0
SELECT b.k, k + 1 FROM child a LEFT JOIN sibling b USING (k) GROUP BY b.k, k HAVING k > 0
SELECT -id AS id, id FROM single ORDER BY id LIMIT 3
SELECT id, -id AS id FROM single ORDER BY id LIMIT 3
SELECT -id AS id, single.id FROM single ORDER BY id LIMIT 3
SELECT -a.id AS id, b.id FROM single a JOIN inferred b ON a.id = b.id ORDER BY id LIMIT 3
SELECT -id AS a, id AS a FROM single ORDER BY a LIMIT 3
SELECT -id AS id FROM single ORDER BY (id) LIMIT 3
SELECT -id AS id FROM single ORDER BY single.id LIMIT 3
SELECT unnest({a: n, b: k}), id FROM single ORDER BY id LIMIT 3
SELECT *, -id AS z FROM single ORDER BY z LIMIT 3
SELECT a.id FROM single a JOIN child b ON a.id = b.k ORDER BY id DESC LIMIT 3
SELECT a.id, a.n FROM single a UNION SELECT b.id, b.k FROM child b ORDER BY a.id, 2 LIMIT 3
SELECT sum(n) FROM single UNION SELECT sum(n) FROM child ORDER BY sum(n) LIMIT 1
SELECT n, id FROM single ORDER BY #2 DESC LIMIT 3
SELECT s FROM child ORDER BY s COLLATE nocase DESC, s LIMIT 9
SELECT id FROM single ORDER BY id LIMIT NULL OFFSET 2
SELECT id FROM single ORDER BY id LIMIT 2 OFFSET NULL
SELECT id FROM single ORDER BY id LIMIT 1.6 OFFSET 1.6
SELECT id FROM single ORDER BY id LIMIT 4611686018427387904 OFFSET 2
SELECT unnest([id, id]) AS u FROM single ORDER BY id LIMIT 3
SELECT unnest(range(n)) AS u FROM single ORDER BY id, u LIMIT 9

-- Names that DuckDB makes up can be seen from outside.
SELECT * FROM (SELECT (SELECT max(n) FROM single))
SELECT (SELECT max(n) FROM single) UNION ALL SELECT 1
SELECT COLUMNS('^(n|k)$') + (SELECT max(n) FROM single) FROM pair
SELECT "sum(n)" FROM (SELECT sum(n) FROM single)
SELECT to_json(t)::VARCHAR FROM (SELECT count(*), max(a.n) FROM single a) t
SELECT COLUMNS('sum') FROM (SELECT sum(n), count(*) FROM single)
FROM (SELECT min(n), max(n) FROM single) UNPIVOT (v FOR name IN (COLUMNS(*)))
SELECT sum(n) FROM single UNION ALL BY NAME SELECT sum(n) FROM pair
SELECT a.n + 1 FROM single a UNION ALL BY NAME SELECT a.n + 1 FROM everywhere a
SELECT N, Single.K, ID + 1 FROM SINGLE
SELECT far.remote.n, far.remote.n + 1, remote.k FROM far.remote
SELECT * FROM (SELECT a.id, b.id FROM single a JOIN child b ON a.id = b.k)
SELECT unnest({a: t.n, b: t.k}) FROM single t
SELECT * FROM (SELECT unnest({a: t.n, b: t.k}) FROM single t)
SELECT {n: t.n}, struct_pack(t.n, t.k), row(t.n) FROM single t
SELECT struct_pack(a.n, b.k) FROM single a JOIN child b ON a.id = b.k
SELECT to_json(struct_pack(a.n, b.k))::VARCHAR, alias(b.n) FROM single a JOIN child b ON a.id = b.k
SELECT to_json({x: a.n, y: max(b.n)})::VARCHAR FROM single a JOIN child b ON a.id = b.k GROUP BY a.n
SELECT alias(a.n + 1), alias(count(*)) FROM single a GROUP BY a.n
SELECT struct_pack(x := a.n, y := count(*)) FROM single a GROUP BY a.n

-- Groups are matched by meaning, not by spelling.
SELECT single.n + 1, count(*) FROM single GROUP BY n + 1
SELECT n % 2, n, count(*) FROM single GROUP BY ROLLUP (n % 2, n)
SELECT (n + 1) * 2, n + 1, count(*) FROM single GROUP BY CUBE ((n + 1) * 2, n + 1)
SELECT n + 1, count(*) FROM single GROUP BY GROUPING SETS ((n), (single.n + 1))
SELECT n + 1 AS a, n + 1 AS b, count(*) FROM single GROUP BY ROLLUP (a, b)
SELECT n + 1, count(*) AS n FROM single GROUP BY single.n + 1 HAVING n + 1 > 3
SELECT n % 2 AS n, count(*) FROM single GROUP BY n
SELECT n + 1 AS a, a * 2, count(*) FROM single GROUP BY ALL
SELECT n % 2 AS a, sum(k) AS b, b + 1 FROM single GROUP BY a
SELECT n, k, count(*) FROM single GROUP BY (n, k)
SELECT avg(day), avg(to_days(n)), sum(n > 2), avg(f::FLOAT), mean(m) FROM single
SELECT geomean(id + 1), count(*) FROM single
SELECT min(s COLLATE nocase) = 'x', max([n, k]), min({a: s}) FROM child
SELECT k, sum(sum(n)) OVER () FROM child GROUP BY k

-- Names from outside, and names that only look like columns.
SELECT (SELECT sum(o.n) FROM single LIMIT 1) FROM pair o
SELECT id, (SELECT max(n + o.k) FROM single) FROM pair o
SELECT id, (SELECT count(*) FROM single t WHERE t.pair_n = 1) FROM pair t
SELECT id, (SELECT count(*) FROM single a JOIN child b ON a.id = b.k AND pair_n = 1 JOIN pair c ON c.id = a.id) FROM pair
SELECT list_transform([1, 2], lambda n: n + t.n) FROM single t
SELECT list_transform([{n: 1}], lambda t: t.n) FROM single t
SELECT id FROM single WHERE len(list_filter([1, 2, 3], lambda id: id = 2)) = 1
SELECT [n + x FOR x IN [1, 2]], s.upper(), t.s.lower() FROM single t
SELECT n.n FROM single n WHERE n > 2
SELECT n FROM single t(n, id) WHERE n = 3 OR id = 3
SELECT * FROM single t(n, id) WHERE id = 3
SELECT current_date IS NULL, count(*) FROM single GROUP BY 1
WITH a AS (FROM single), single AS (FROM pair) SELECT (SELECT count(*) FROM a), count(*) FROM single
WITH remote AS (SELECT 1 AS id) SELECT * FROM far.remote r JOIN remote USING (id)
WITH RECURSIVE single AS (SELECT id FROM single) FROM single
WITH Single AS (SELECT 1 AS id) FROM SINGLE
(WITH single AS (SELECT 1 AS id) FROM single) UNION ALL SELECT id FROM single

-- Joins that look collocated, and joins of other kinds.
SELECT a.id, b.code FROM single a JOIN coded b ON a.id = b.code
SELECT a.id, b.id FROM single a JOIN far.remote b USING (id)
SELECT a.id, b.id FROM pair a JOIN pair b ON a.id = b.k AND a.k = b.id
SELECT a.id, b.id FROM pair a JOIN child b USING (id, k)
SELECT a.id, b.id FROM single a LEFT JOIN child b ON true WHERE a.id = b.k OR b.k IS NULL
SELECT a.id, b.id FROM everywhere a LEFT JOIN single b USING (id) WHERE b.id IS NULL
SELECT id, count(*) FROM single FULL JOIN inferred USING (id) FULL JOIN vacant USING (id) GROUP BY id
SELECT a.id, b.id, c.id FROM single a FULL JOIN inferred b ON a.id = b.id AND a.id = 3 LEFT JOIN child c ON c.k = b.id AND c.k = 2
SELECT a.id, b.id FROM single a ASOF LEFT JOIN inferred b ON a.id >= b.id WHERE b.n > 2
SELECT count(*) FROM single a POSITIONAL JOIN child b
SELECT count(*) FROM (FROM single USING SAMPLE 5 ROWS)
SELECT count(*) FROM single TABLESAMPLE 5 ROWS
FROM (SELECT k, s, n FROM child) PIVOT (sum(n) FOR s IN ('a', 'b'))
PIVOT child ON s IN ('a', 'b') USING sum(n) GROUP BY k

-- Values that equal a key without being its text.
SELECT id FROM single WHERE id IN ('03', ' 4', '5.4', 6.0, 7e0, '+8')
SELECT id FROM single WHERE id = '2.6' OR id = '0x4'
SELECT code FROM coded WHERE code IN ('1', 2, '03')
SELECT id FROM single WHERE id IN (1, 2, 3, 4) AND id IN (3, 4, 5) AND 1 = 1
SELECT id FROM single WHERE n >= '1.4'
SELECT id FROM single WHERE n = true
SELECT id FROM child WHERE m <= '1.46'::DECIMAL(3, 1)
SELECT id FROM child WHERE m >= '1.254'
SELECT id FROM single WHERE f < 'nan' AND f > '-inf'
SELECT id FROM single WHERE day <= '2027-01-12 12:00:00' AND day > '-infinity'
SELECT id FROM single WHERE day = TRY_CAST('never' AS DATE)
SELECT id FROM child WHERE s = 'A' COLLATE nocase
