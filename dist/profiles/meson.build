profiles = datadir / 'hakurei/profiles'
install_subdir(
  '.', install_dir: profiles, strip_directory: true, exclude_files: ['meson.build', 'libreoffice.json.in'],
)

# LibreOffice takes a layer of settings only as part of the whole list: this is its fundamentalrc's, with ours.
extensions = '${${BRAND_BASE_DIR}/program/lounorc:@0@}/registry/com.sun.star.comp.deployment.configuration.PackageRegistryBackend/configmgr.ini'
layers = [
  'xcsxcu:${BRAND_BASE_DIR}/share/registry',
  'res:${BRAND_BASE_DIR}/share/registry',
  'xcsxcu:file:///run/libreoffice',
  'bundledext:' + extensions.format('BUNDLED_EXTENSIONS_USER'),
  'sharedext:' + extensions.format('SHARED_EXTENSIONS_USER'),
  'userext:' + extensions.format('UNO_USER_PACKAGES_CACHE'),
  'user:!${$BRAND_BASE_DIR/program/bootstraprc:UserInstallation}/user/registrymodifications.xcu',
]
configure_file(
  input: 'libreoffice.json.in', output: '@BASENAME@', install_dir: profiles,
  configuration: {'PROFILES': profiles, 'LAYERS': ' '.join(layers)},
)
