-- What the console's filters read. A call that simply succeeds touches none of these.

CREATE INDEX operations_released ON operations (created_at) WHERE state = 'released';
CREATE INDEX events_by_budget ON events (budget, received_at);
CREATE INDEX events_by_outcome ON events (outcome, received_at) WHERE outcome <> 'admitted';
CREATE INDEX jobs_by_budget ON jobs (budget, created_at);
CREATE INDEX jobs_by_outcome ON jobs (state, created_at) WHERE state <> 'succeeded';
