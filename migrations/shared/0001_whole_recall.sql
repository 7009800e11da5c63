-- Gives each stored `recall` the fields that were added to it over time. The bracket in a pattern
-- tells a field from a variable of that name, whose value is a text.
UPDATE lines SET recall = '{'
    || CASE WHEN recall LIKE '%"lore": [%' THEN '' ELSE '"lore": [], ' END
    || CASE WHEN recall LIKE '%"notes": [%' THEN '' ELSE '"notes": [], ' END
    || CASE WHEN recall LIKE '%"bookmark": {%' THEN '' ELSE '"bookmark": {}, ' END
    || CASE WHEN recall LIKE '%"variables": {%' THEN '' ELSE '"variables": {}, ' END
    || SUBSTR(recall, 2)
    WHERE recall NOT LIKE '%"lore": [%"notes": [%"bookmark": {%"variables": {%';

UPDATE takes SET recall = '{'
    || CASE WHEN recall LIKE '%"lore": [%' THEN '' ELSE '"lore": [], ' END
    || CASE WHEN recall LIKE '%"notes": [%' THEN '' ELSE '"notes": [], ' END
    || CASE WHEN recall LIKE '%"bookmark": {%' THEN '' ELSE '"bookmark": {}, ' END
    || CASE WHEN recall LIKE '%"variables": {%' THEN '' ELSE '"variables": {}, ' END
    || SUBSTR(recall, 2)
    WHERE recall NOT LIKE '%"lore": [%"notes": [%"bookmark": {%"variables": {%';
