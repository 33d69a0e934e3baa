core_sources += files(
  'builder.cpp',
  'evaluator.cpp',
  'expression.cpp',
  'intervals.cpp',
  'lexer.cpp',
  'parser.cpp',
)
