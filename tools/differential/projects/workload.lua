-- Works the parser, the virtual machine, the collector, errors, coroutines and the libraries, and prints what comes out.
math.randomseed(7)

local function digest(text)
  local sum = 0
  for index = 1, #text do sum = (sum * 31 + text:byte(index)) & 0xffffffffffff end
  return sum
end

local numbers = {}
for index = 1, 50000 do numbers[index] = math.random(1, 1 << 40) end
table.sort(numbers)
print('sort', digest(table.concat(numbers, ',')))

local function expression(depth)
  if depth == 0 then return math.random(3) == 1 and ('%.3f'):format(math.random()) or tostring(math.random(0, 99)) end
  local operators = { '+', '-', '*', '//', '%', '/', '^', '&', '|', '~', '<<', '>>', '..', '<', '==', 'and', 'or' }
  return ('(%s %s %s)'):format(expression(depth - 1), operators[math.random(#operators)], expression(depth - 1))
end
local outcomes = {}
for index = 1, 5000 do
  local chunk = assert(load('return ' .. expression(1 + index % 3), '=expression'))
  local _, outcome = pcall(load(string.dump(chunk)))
  -- The sign of a NaN is the compiler's choice.
  outcomes[index] = tostring(outcome):gsub('%-nan', 'nan')
end
print('load', digest(table.concat(outcomes, '\n')))

local function permutations(items, count)
  if count <= 1 then return coroutine.yield(table.concat(items)) end
  for index = 1, count do
    items[count], items[index] = items[index], items[count]
    permutations(items, count - 1)
    items[count], items[index] = items[index], items[count]
  end
end
local words = {}
for word in coroutine.wrap(function() permutations({ 'a', 'b', 'c', 'd', 'é', 'f', 'g' }, 7) end) do
  words[#words + 1] = word
end
local text = table.concat(words, ' ')
print('coroutines', #words, utf8.len(text), digest((text:gsub('(%a)b(%a+)', '%2<%1>'):upper():reverse())))

for _, mode in ipairs({ 'generational', 'incremental' }) do
  collectgarbage(mode)
  local finalised, closed, weak = 0, 0, setmetatable({}, { __mode = 'k' })
  local behaviour = { __gc = function() finalised = finalised + 1 end, __close = function() closed = closed + 1 end }
  for index = 1, 30000 do
    pcall(function()
      local guard <close> = setmetatable({ index }, behaviour)
      weak[guard] = index
      if index % 3 == 0 then error(guard) end
    end)
  end
  collectgarbage()
  collectgarbage()
  print(mode, finalised, closed, next(weak))
end

print('pack', string.unpack('>i3 <d z s2', string.pack('>i3 <d z s2', -70000, math.pi, 'zero', 'counted')))
print('overflow', pcall(function() local function down() return 1 + down() end return down() end) == false)
