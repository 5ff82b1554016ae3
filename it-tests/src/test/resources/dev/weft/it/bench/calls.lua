-- Posts one body again and again, and counts the answers that hold a word. Its arguments are the
-- body and the word. With a third, each connection that an answer names is then disconnected, and
-- only that second answer counts.
good, bad, problem = 0, 0, ""

local thread, create, word, disconnects
local open = {}

function setup(only)
  thread = only
end

function init(arguments)
  create = wrk.format("POST", nil, nil, arguments[1])
  word, disconnects = arguments[2], arguments[3]
end

function request()
  local name = table.remove(open)
  return name and wrk.format("POST", "/v1/" .. name .. ":disconnect", nil, "{}") or create
end

function response(status, _, body)
  if status == 200 and body:find(word, 1, true) then
    good = good + 1
  elseif status == 200 and disconnects and body:find('"state": "ESTABLISHED"', 1, true) then
    open[#open + 1] = body:match('"name": "([^"]*)"')
  else
    bad, problem = bad + 1, body
  end
end

function done(summary)
  local errors = summary.errors
  local failures = thread:get("bad") + errors.connect + errors.read + errors.write
  print(thread:get("problem"))
  print(("%d %d %d"):format(thread:get("good"), failures, summary.duration))
end
