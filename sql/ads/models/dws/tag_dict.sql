/*---
description: One row per user tag. dws.user_tag_snapshot applies the rules.
grain: [tag_id]
checks:
  - unique: [tag_name]
---*/
select tag_id, tag_name, tag_type, rule_desc, 'daily' as update_freq, window_days
from (
  values
    ('tag_0001', 'high_active_7d', 'behavior', 7, 'An impression or click on at least 3 days'),
    ('tag_0002', 'high_ctr_7d', 'behavior', 7, 'At least 50 impressions, and a ctr of at least 0.04'),
    ('tag_0003', 'high_cvr_7d', 'behavior', 7, 'At least 10 clicks, and a cvr of at least 0.06'),
    ('tag_0004', 'high_value_7d', 'value', 7, 'A GMV of at least 300'),
    ('tag_0005', 'ad_clicker', 'behavior', 1, 'At least 3 clicks'),
    ('tag_0006', 'ad_viewer', 'behavior', 1, 'At least 20 impressions'),
    ('tag_0007', 'converter', 'behavior', 1, 'At least 1 conversion'),
    ('tag_0008', 'bounce_user', 'risk', 1, 'Impressions, but no click and no conversion')
) as tags (tag_id, tag_name, tag_type, window_days, rule_desc)
