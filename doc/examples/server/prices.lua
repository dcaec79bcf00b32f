-- For wrk: the prices of fifty products.
local count = 0
function request()
  count = count + 1
  return wrk.format(nil, "/price?" .. count % 50)
end
