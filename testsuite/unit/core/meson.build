foreach name : ['arena', 'fd', 'message', 'path', 'remove', 'text']
  unit_tests += {name: {'sources': files(name + '.c')}}
endforeach
unit_tests += {'wire': {'sources': files('wire.c', 'random.c')}}
