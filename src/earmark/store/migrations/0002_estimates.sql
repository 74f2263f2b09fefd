CREATE INDEX operations_estimated ON operations (budget, created_at) WHERE estimated = 1;
