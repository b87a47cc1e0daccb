module.exports = { ...require('./jest.config'), testPathIgnorePatterns: ['\\.system\\.test\\.ts$'] };
